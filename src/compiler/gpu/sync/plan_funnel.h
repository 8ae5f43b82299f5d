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
  /// It takes a barrier to let other warps run.
  bool yieldsToWarps = false;

  /// Whether a thread stops at this instruction, for the others to catch up.
  bool stopsAt(const llvm::Instruction& instruction) const;
};

/// Whether any barrier may be for fewer than all `threads`, or does not wait.
bool hasPartialBarriers(llvm::Function& kernel, uint32_t threads);

/// How a device runs the warps of a block.
enum class WarpScheduling : uint8_t {
  InTurns,     // each as far as a barrier, which must be the same instruction for all
  SideBySide,  // at once, with such barriers
  Apart,       // at once, and any two barrier instructions meet
  InPairs,     // the same, but two neighbours run in step
};

/// A kernel needs one if:
/// - two synchronizations that match lie on opposite arms of a branch at which threads may part;
/// - threads that run in step may wait at different barriers, on a device that does not check that;
/// - it has a barrier for a part of its `threads`; or
/// - threads spin for others that cannot run meanwhile.
/// In the last two cases this puts a Yield in each loop that polls.
///
/// Each stop adds an edge that carries every live value, and a driver can take gigabytes to compile
/// that for a tensor-core kernel. So for one with many synchronizations this throws Refusal. Warp
/// operations on opposite arms seldom meet, and there they are left to be checked.
std::optional<FunnelPlan> planFunnel(llvm::Function& kernel, const LaneAnalysis& analysis,
                                     uint32_t threads, WarpScheduling scheduling);

}  // namespace anywarp::compiler
