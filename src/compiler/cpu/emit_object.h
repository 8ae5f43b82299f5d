#pragma once

#include <string>

#include "compiler/cpu/target.h"
#include "compiler/ir/pipeline.h"
#include "protocol/cpu_abi.h"

namespace anywarp::compiler {

/// Adds the exported descriptor, with `entry` as its entry.
void exportKernel(llvm::Function& entry, const cpu::KernelDescriptor& descriptor);

/// Generates machine code and links it into a shared object that imports nothing.
std::string emitSharedObject(const Pipeline& pipeline, const Target& target);

}  // namespace anywarp::compiler
