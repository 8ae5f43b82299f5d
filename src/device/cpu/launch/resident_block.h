#pragma once

#include <array>

#include "device/cpu/launch/fiber_warps.h"
#include "device/cpu/launch/kernel_object.h"
#include "device/cpu/launch/running_block.h"
#include "device/host/job.h"

namespace anywarp::cpu {

/// Schedules the warps of a block whose kernel has the Warp or the Thread form, and keeps its
/// barriers. It runs any number of blocks, one after another.
class ResidentBlock {
 public:
  ResidentBlock(const RunningBlock& block, const CpuKernel& kernel, const host::Job& job);

  RunningBlock& block() { return block_; }

  void start(const std::array<uint32_t, 3>& index);

  /// Runs until the block finishes, polls or waits for its cluster. Throws Error on a deadlock.
  void advance();

  bool isFinished() const { return live_ == 0; }
  bool canRun() const { return runnable_ != 0; }
  /// Whether a warp that has not exited has yet to arrive at the cluster's barrier.
  bool holdsUpCluster() const { return (live_ & ~arrivedAtCluster_) != 0; }
  void passClusterBarrier();

 private:
  using WarpMask = uint32_t;
  static constexpr uint32_t kBarriers = 16;

  /// A warp counts as 32 threads however many of its lanes are left (PTX ISA, barrier).
  struct Barrier {
    uint32_t arrivedWarps = 0;
    uint32_t threadsExpected = 0;  // 0: all that have not exited
    uint32_t votes = 0;
    WarpMask waiting = 0;
  };

  static void runWarps(void* resident);
  WarpState& stateOf(uint32_t warp);
  bool startsRound();
  void noteSuspension(uint32_t warp, Suspension suspension);
  void meetCluster(uint32_t warp, Suspension suspension);
  void releaseIfComplete(Barrier& barrier);
  [[noreturn]] void reportDeadlock() const;

  RunningBlock block_;
  const KernelDescriptor& descriptor_;
  const host::Job& job_;
  uint32_t warpCount_;
  FiberWarps fiberWarps_;
  WarpMask live_ = 0;
  WarpMask runnable_ = 0;
  WarpMask toRun_ = 0;  // those that have yet to get their turn in this round
  WarpMask arrivedAtCluster_ = 0;
  WarpMask waitingForCluster_ = 0;
  bool polled_ = false;
  std::array<Barrier, kBarriers> barriers_;
};

}  // namespace anywarp::cpu
