#pragma once

#include <string>

#include "compiler/cpu/target.h"
#include "compiler/ir/pipeline.h"
#include "protocol/cpu_abi.h"

namespace anywarp::compiler {

/// Gives the module the target's triple and data layout.
void useTarget(llvm::Module& module, const Target& target);

/// Adds the exported descriptor, with these functions in it. `resume` may be null.
void exportKernel(llvm::Function& entry, llvm::Function* resume,
                  const cpu::KernelDescriptor& descriptor);

/// Generates machine code and links it into a shared object that imports nothing.
/// `keep-order` assumes nothing: it only leaves instructions in the order in which they were
/// written. The `hasty` functions are generated with no optimization at all.
std::string emitSharedObject(const Pipeline& pipeline, const Target& target,
                             llvm::ArrayRef<llvm::Function*> hasty);

}  // namespace anywarp::compiler
