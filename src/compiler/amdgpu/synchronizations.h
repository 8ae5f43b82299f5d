#pragma once

#include "compiler/amdgpu/waves.h"

namespace anywarp::compiler::amdgpu {

/// Replaces barriers, which must be plain ones for the whole block, and warp operations. Those take
/// the lanes that are active, so the funnel or the checks must have seen to it that none is
/// missing.
void lowerSynchronizations(llvm::Function& function, const Waves& waves);

/// Zeroes the words of kScratchArray that must start so, if the kernel uses that array, and says
/// whether it does. It comes before synchronizations are lowered.
bool clearScratchWords(llvm::Function& kernel, const Waves& waves);

}  // namespace anywarp::compiler::amdgpu
