#include "device/cpu/launch/resident_block.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace anywarp::cpu {

ResidentBlock::ResidentBlock(const RunningBlock& block, const CpuKernel& kernel,
                             const host::Job& job, uint64_t parameterBytes)
    : block_(block),
      descriptor_(kernel.descriptor),
      job_(job),
      warpCount_((block.threadCount + kWarpSize - 1) / kWarpSize),
      fiberWarps_(block_, kernel) {
  if (kernel.checks) {
    checker_ = std::make_unique<check::BlockChecker>(
        *kernel.checks, kernel.name, block_,
        std::vector<check::BlockChecker::Range>{
            {reinterpret_cast<Address>(block.parameters), parameterBytes},
            {reinterpret_cast<Address>(&block.grid->workspace), sizeof block.grid->workspace}});
    block_.checker = checker_.get();
  }
}

void ResidentBlock::start(uint64_t linearIndex) {
  block_.index = coordinatesOf(linearIndex, block_.gridSize);
  live_ = runnable_ = (uint64_t{1} << warpCount_) - 1;
  block_.fiberWarps = descriptor_.form == KernelForm::Thread ? live_ : 0;
  barriers_ = {};
  for (uint32_t warp = 0; warp < warpCount_; ++warp) {
    stateOf(warp).resumePoint = 0;
  }
  if (checker_) {
    checker_->startBlock();
  }
}

bool ResidentBlock::advance() {
  try {
    takeTurns();
  } catch (const Error& error) {
    if (checker_) {
      checker_->reportFailure(error.status(), error.what());
    }
    throw;
  }
  return live_ == 0;
}

void ResidentBlock::takeTurns() {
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
  if (live_ != 0 && runnable_ == 0) {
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
  Barrier& barrier = barriers_[state.barrierId % kBarriers];
  if (checker_) {
    checker_->arrive(&barrier - barriers_.data(), warp);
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

void ResidentBlock::releaseIfComplete(Barrier& barrier) {
  const bool complete = barrier.threadsExpected == 0
                            ? std::cmp_greater_equal(barrier.arrivedWarps, std::popcount(live_))
                            : barrier.arrivedWarps * kWarpSize >= barrier.threadsExpected;
  if (!complete) {
    return;
  }
  if (checker_) {
    const WarpMask exited = ((uint64_t{1} << warpCount_) - 1) & ~live_;
    checker_->release(&barrier - barriers_.data(), barrier.waiting,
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
