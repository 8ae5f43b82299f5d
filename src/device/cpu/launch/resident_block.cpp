#include "device/cpu/launch/resident_block.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "support/bits.h"

namespace anywarp::cpu {

ResidentBlock::ResidentBlock(const RunningBlock& block, const CpuKernel& kernel,
                             const host::Job& job)
    : block_(block),
      descriptor_(kernel.descriptor),
      job_(job),
      warpCount_((block.threadCount + kWarpSize - 1) / kWarpSize),
      fiberWarps_(block_, kernel) {}

void ResidentBlock::start(const std::array<uint32_t, 3>& index) {
  block_.index = index;
  live_ = runnable_ = (uint64_t{1} << warpCount_) - 1;
  arrivedAtCluster_ = 0;
  block_.fiberWarps = descriptor_.form == KernelForm::Thread ? live_ : 0;
  barriers_ = {};
  for (uint32_t warp = 0; warp < warpCount_; ++warp) {
    stateOf(warp).resumePoint = 0;
  }
}

void ResidentBlock::advance() {
  polled_ = false;
  while (startsRound()) {
    while (toRun_ != 0) {
      if (const uint32_t warp = std::countr_zero(toRun_); fiberWarps_.has(warp)) {
        noteSuspension(warp, fiberWarps_[warp].resume());
      } else {
        fiberWarps_.runWarpCode(runWarps, this);
      }
    }
  }
  if (live_ != 0 && runnable_ == 0 && waitingForCluster_ == 0) {
    reportDeadlock();
  }
}

/// Goes on until the turn comes to a warp of fibers, which is at once if one bails out.
ANYWARP_KERNEL_FRAME void ResidentBlock::runWarps(void* resident) {
  auto& self = *static_cast<ResidentBlock*>(resident);
  const auto entry = reinterpret_cast<WarpEntry>(self.descriptor_.entry);
  while (self.toRun_ != 0 || self.startsRound()) {
    const uint32_t warp = std::countr_zero(self.toRun_);
    if (self.fiberWarps_.has(warp)) {
      return;
    }
    const Suspension suspension = entry(&self.block_, &self.stateOf(warp), warp);
    if (!self.fiberWarps_.has(warp)) {
      self.noteSuspension(warp, suspension);
    }
  }
}

WarpState& ResidentBlock::stateOf(uint32_t warp) {
  if (fiberWarps_.has(warp)) {
    return fiberWarps_[warp].state();
  }
  return *reinterpret_cast<WarpState*>(block_.frames + uint64_t{warp} * descriptor_.frameBytes);
}

bool ResidentBlock::startsRound() {
  toRun_ = polled_ || job_.cancelled() ? 0 : runnable_;
  return toRun_ != 0;
}

void ResidentBlock::noteSuspension(uint32_t warp, Suspension suspension) {
  const WarpMask self = WarpMask{1} << warp;
  toRun_ &= ~self;
  if (suspension == Suspension::Poll) {
    polled_ = true;
    return;
  }
  if (suspension == Suspension::Exit) {
    live_ &= ~self;
    runnable_ &= ~self;
    if (runnable_ != live_) {
      for (Barrier& barrier : barriers_) {
        releaseIfComplete(barrier);
      }
    }
    return;
  }
  const WarpState& state = stateOf(warp);
  if (state.barrierId == kClusterBarrier) {
    meetCluster(warp, suspension);
    return;
  }
  Barrier& barrier = barriers_[state.barrierId % kBarriers];
  if (block_.checker != nullptr) {
    block_.checker->arrive(&barrier - barriers_.data(), block_.firstWarp + warp);
  }
  ++barrier.arrivedWarps;
  barrier.threadsExpected = state.barrierCount;
  barrier.votes += state.barrierVotes;
  if (suspension == Suspension::Barrier) {
    barrier.waiting |= self;
    runnable_ &= ~self;
  }
  releaseIfComplete(barrier);
}

void ResidentBlock::meetCluster(uint32_t warp, Suspension suspension) {
  const WarpMask self = WarpMask{1} << warp;
  if (suspension == Suspension::Arrive) {
    arrivedAtCluster_ |= self;
    if (block_.checker != nullptr) {
      block_.checker->arriveAtCluster(block_.firstWarp + warp);
    }
  } else if ((arrivedAtCluster_ & self) != 0) {
    waitingForCluster_ |= self;
    runnable_ &= ~self;
  } else if (block_.checker != nullptr) {
    block_.checker->leaveClusterBarrier(block_.firstWarp + warp);
  }
}

void ResidentBlock::passClusterBarrier() {
  if (block_.checker != nullptr) {
    forEachBit(waitingForCluster_, [&](uint32_t warp) {
      block_.checker->leaveClusterBarrier(block_.firstWarp + warp);
    });
  }
  runnable_ |= std::exchange(waitingForCluster_, 0);
  arrivedAtCluster_ = 0;
}

void ResidentBlock::releaseIfComplete(Barrier& barrier) {
  const bool complete = barrier.threadsExpected == 0
                            ? std::cmp_greater_equal(barrier.arrivedWarps, std::popcount(live_))
                            : barrier.arrivedWarps * kWarpSize >= barrier.threadsExpected;
  if (!complete) {
    return;
  }
  if (block_.checker != nullptr) {
    const WarpMask exited = ((uint64_t{1} << warpCount_) - 1) & ~live_;
    block_.checker->release(&barrier - barriers_.data(), block_.firstWarp, barrier.waiting,
                            barrier.threadsExpected == 0 ? exited : 0);
  }
  for (WarpMask left = barrier.waiting; left != 0; left &= left - 1) {
    stateOf(std::countr_zero(left)).barrierResult = barrier.votes;
  }
  runnable_ |= barrier.waiting;
  barrier = {};
}

void ResidentBlock::reportDeadlock() const {
  const auto* barrier = std::ranges::find_if(barriers_, &Barrier::waiting);
  const uint32_t expected =
      barrier->threadsExpected != 0 ? barrier->threadsExpected : std::popcount(live_) * kWarpSize;
  fail(Status::LaunchFailed,
       "deadlock in block ({}, {}, {}): barrier {} has {} of its {} threads, and the others have "
       "exited or wait at another barrier",
       block_.index[0], block_.index[1], block_.index[2], barrier - barriers_.begin(),
       barrier->arrivedWarps * kWarpSize, expected);
}

}  // namespace anywarp::cpu
