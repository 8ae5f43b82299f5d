// Since sm_70, threads on different paths can meet: lanes at any two warp operations of one kind
// and mask, and threads at any two barriers. nvcc itself makes such code, when it copies a loop for
// each outcome of a test that differs between lanes.
//
// On other GPUs, threads only meet at one instruction. So such a kernel becomes a loop. In each
// round every thread runs on to its next synchronization and notes what it wants there; then all
// come to one place, where those whose partners have arrived make their operation, and the others
// wait another round.
#pragma once

#include "compiler/passes/lane_analysis.h"

namespace anywarp::compiler {

/// Whether two synchronizations that match lie on opposite arms of a branch at which threads may
/// part. A funnel is slow, so other kernels are only checked as they run: see check_convergence.h.
bool synchronizesAcrossPaths(llvm::Function& kernel, const LaneAnalysis& analysis);

/// Leaves one barrier and one warp operation of each kind. Needs flattened pointers, and barriers
/// that are for the whole block. Breaks normalized control flow.
void funnelSynchronizations(llvm::Function& kernel);

}  // namespace anywarp::compiler
