#pragma once

#include <array>
#include <memory>
#include <vector>

#include "device/cpu/launch/fiber_warp.h"
#include "device/cpu/launch/kernel_object.h"

namespace anywarp::cpu {

/// The warps of a running block that are on the thread engine, as Block::fiberWarps lists them:
/// all of them from the start, or those that have bailed out of warp code.
class FiberWarps {
 public:
  FiberWarps(RunningBlock& block, const CpuKernel& kernel);
  FiberWarps(const FiberWarps&) = delete;
  FiberWarps& operator=(const FiberWarps&) = delete;
  ~FiberWarps() = default;

  bool has(uint32_t warp) const { return (block_.fiberWarps >> warp & 1) != 0; }
  FiberWarp& operator[](uint32_t warp);

  /// Worker::start() for warp code, which may call what follows.
  void runWarpCode(void (*function)(void*), void* argument);

  // See Callbacks.
  static void bailOut(Block* block, uint32_t warp, const std::byte* state, uint32_t bytes);
  static void awaitFibers(Block* block);

 private:
  void takeOver(const std::byte* state);
  void runToBarrier();

  RunningBlock& block_;
  const CpuKernel& kernel_;
  std::array<std::unique_ptr<FiberWarp>, kWarpSize> warps_;

  // Warp code that is suspended in one of those calls, and what it asks for.
  host::Context caller_ = nullptr;
  std::vector<std::byte> callerFrames_;
  uint32_t leavingWarp_ = 0;
  const std::byte* leavingState_ = nullptr;  // null for awaitFibers()
  uint32_t leavingBytes_ = 0;
};

}  // namespace anywarp::cpu
