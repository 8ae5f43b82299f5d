#pragma once

#include "compiler/ir/thread_ir.h"
#include "ptx/kernel_source.h"

namespace anywarp::compiler {

/// Parses a kernel and gives each of its instructions its meaning in thread IR. Registers may be
/// left as allocas. Throws Error, with the PTX line and the instruction, for what it cannot lower.
ThreadModule lowerKernel(const ptx::KernelSource& source, llvm::LLVMContext& context,
                         Scrutiny scrutiny = Scrutiny::None);

}  // namespace anywarp::compiler
