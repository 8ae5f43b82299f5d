// Which kernels need a funnel (funnel.h). It is slow, so the others are only checked as they run:
// see check_convergence.h.
#pragma once

#include "compiler/passes/lane_analysis.h"

namespace anywarp::compiler {

struct FunnelPlan {
  /// If not, a warp's lanes come to each barrier together, and its operations stay where they are.
  bool takesWarpOperations = true;
  /// Some threads may go on while others wait at a barrier.
  bool countsArrivals = false;

  /// Whether a thread stops at this instruction, for the others to catch up.
  bool stopsAt(const llvm::Instruction& instruction) const;
};

/// Whether any barrier may be for fewer than all `threads`, or does not wait.
bool hasPartialBarriers(llvm::Function& kernel, uint32_t threads);

/// A kernel needs one if:
/// - two synchronizations that match lie on opposite arms of a branch at which threads may part;
/// - it has a barrier for a part of its `threads`;
/// - lanes spin for others of their warp; or
/// - threads spin for others of their block, and the device does not `runsWarpsSideBySide`.
/// In the last three cases this puts a Yield in each loop that polls.
///
/// Each stop adds an edge that carries every live value, and a driver can take gigabytes to compile
/// that for a tensor-core kernel. So for one with many synchronizations this throws Refusal. Warp
/// operations on opposite arms seldom meet, and there they are left to be checked.
std::optional<FunnelPlan> planFunnel(llvm::Function& kernel, const LaneAnalysis& analysis,
                                     uint32_t threads, bool runsWarpsSideBySide);

}  // namespace anywarp::compiler
