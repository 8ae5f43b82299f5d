// Since sm_70, threads on different paths can meet: lanes at any two warp operations of one kind
// and mask, and threads at any two barriers. nvcc itself makes such code, when it copies a loop for
// each outcome of a test that differs between lanes.
//
// On other GPUs, threads only meet at one instruction. So such a kernel becomes a loop. In each
// round every thread runs on to its next synchronization and notes what it wants there; then all
// come to one place, where those whose partners have arrived make their operation, and the others
// wait another round. The same loop serves barriers for a part of a block, and threads that spin
// for each other.
#pragma once

#include "compiler/gpu/sync/plan_funnel.h"

namespace anywarp::compiler {

/// Leaves only barriers for the whole block, at one place. Needs flattened pointers, and breaks
/// normalized control flow. It uses words of kScratchArray from `firstWord` on, and returns the
/// first that it does not.
uint32_t funnelSynchronizations(llvm::Function& kernel, const FunnelPlan& plan, uint32_t threads,
                                uint32_t firstWord);

}  // namespace anywarp::compiler
