// How a kernel tells the host of its output and its faults.
#pragma once

#include "compiler/spirv/flatten_pointers.h"

namespace anywarp::compiler::spirv {

/// Refuses what no Vulkan kernel can do, and writes printf and assertions to the report. Needs
/// flattened pointers, and comes before indices are lowered. Returns whether the kernel prints.
bool lowerServices(llvm::Function& kernel, const MemoryUse& use, const Traits& traits);

/// Records a fault, unless there was one before. The thread goes on.
void reportFault(llvm::IRBuilderBase& ir, Trap trap);

/// Makes a thread that spins for very long, or after a fault, give up: Vulkan does not promise that
/// what it waits for ever runs. Returns whether any waits on memory that other blocks can write.
/// Needs normalized control flow, and breaks it.
bool limitSpinning(llvm::Function& kernel, const Traits& traits);

}  // namespace anywarp::compiler::spirv
