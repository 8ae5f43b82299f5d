#pragma once

#include "compiler/cpu/resume/make_resumable.h"

namespace anywarp::compiler {

/// Whether only the device can schedule the warps of this kernel in thread IR: it polls, or a
/// barrier counts its arrivals or is the cluster's.
bool needsScheduler(llvm::Function& kernel);

/// Code that several resume points reach is copied into the loop of each. Says whether the copies
/// would be few enough.
bool fitsBlockLoops(llvm::Function& kernel);

/// Makes the cpu::WarpEntry.
llvm::Function* makeWarpEntry(const ResumableKernel& kernel);

/// Makes the cpu::BlockEntry: a loop over the warps for each resume point. Its barriers must be for
/// the whole block. A warp that stops for Suspension::Poll goes on once the others have had a turn.
///
/// It assumes that warps wait for each other only at barriers, as each runs to its next one alone.
/// They may exit early, bail out, or wait at different instructions.
///
/// `unrolledWarps`, unless 0, is how many warps every block has. Each then gets a copy of the code,
/// in which its index is a constant.
llvm::Function* makeBlockEntry(const Pipeline& pipeline, const ResumableKernel& kernel,
                               unsigned vectorBytes, uint32_t unrolledWarps);

}  // namespace anywarp::compiler
