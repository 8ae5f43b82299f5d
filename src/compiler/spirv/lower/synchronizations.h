// Barriers and warp operations. One thread is always one invocation.
//
// A subgroup at least as wide as a warp holds whole warps, and their operations are its own. A warp
// that spans several subgroups passes its values through workgroup memory, and then each of its
// operations is a synchronization of the whole workgroup, like a barrier.
#pragma once

#include "compiler/spirv/shader_ir.h"

namespace anywarp::compiler::spirv {

/// Whether all invocations of the workgroup must make this call together.
bool needsWorkgroup(const llvm::Instruction& instruction, const Traits& traits);

/// Needs structured control flow, and adds no branch. It takes words of kScratchArray from
/// `firstWord` on, and returns how many bytes of that the kernel uses in all.
uint32_t lowerSynchronizations(llvm::Function& kernel, const Workgroup& workgroup,
                               const Traits& traits, uint32_t firstWord);

}  // namespace anywarp::compiler::spirv
