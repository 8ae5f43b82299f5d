#include "device/cpu/launch/fiber_warps.h"

#include <cstring>
#include <utility>

#include "support/bits.h"
#include "support/log.h"

namespace anywarp::cpu {

FiberWarps::FiberWarps(RunningBlock& block, const CpuKernel& kernel)
    : block_(block), kernel_(kernel) {
  block.allFibers = this;
}

FiberWarp& FiberWarps::operator[](uint32_t warp) {
  if (!warps_[warp]) {
    const KernelDescriptor& code = kernel_.descriptor;
    void* entry = code.form == KernelForm::Thread ? code.entry : code.resume;
    warps_[warp] = std::make_unique<FiberWarp>(block_, reinterpret_cast<ThreadEntry>(entry), warp);
  }
  return *warps_[warp];
}

void FiberWarps::runWarpCode(void (*function)(void*), void* argument) {
  host::Worker& worker = *block_.runner;
  worker.start(function, argument);
  while (const host::Context caller = std::exchange(caller_, nullptr)) {
    if (const std::byte* state = std::exchange(leavingState_, nullptr)) {
      takeOver(state);
    } else {
      // Fibers run on the same stack.
      callerFrames_.assign(caller, worker.stackTop());
      runToBarrier();
      std::memcpy(caller, callerFrames_.data(), callerFrames_.size());
    }
    worker.resume(caller);
  }
}

void FiberWarps::takeOver(const std::byte* state) {
  if (!kernel_.hasBailedOut.test() && !kernel_.hasBailedOut.test_and_set()) {
    logLine(LogLevel::Info,
            "kernel {}: lanes of a warp wait for each other on different paths, so such warps "
            "finish on the thread engine",
            kernel_.name);
  }
  (*this)[leavingWarp_].takeOver({state, leavingBytes_});
  block_.fiberWarps |= 1U << leavingWarp_;
}

/// A kernel that steps through its own warps does not poll, and its barriers are for all of them.
void FiberWarps::runToBarrier() {
  forEachBit(block_.fiberWarps, [&](uint32_t warp) {
    Suspension reason = Suspension::Poll;
    while (reason == Suspension::Poll) {
      reason = warps_[warp]->resume();
    }
    if (reason == Suspension::Exit) {
      block_.fiberWarps &= ~(1U << warp);
    }
  });
}

ANYWARP_KERNEL_FRAME void FiberWarps::bailOut(Block* block, uint32_t warp, const std::byte* state,
                                              uint32_t bytes) {
  FiberWarps& self = *RunningBlock::of(block).allFibers;
  self.leavingWarp_ = warp;
  self.leavingState_ = state;
  self.leavingBytes_ = bytes;
  self.block_.runner->suspend(&self.caller_);
}

ANYWARP_KERNEL_FRAME void FiberWarps::awaitFibers(Block* block) {
  FiberWarps& self = *RunningBlock::of(block).allFibers;
  self.block_.runner->suspend(&self.caller_);
}

}  // namespace anywarp::cpu
