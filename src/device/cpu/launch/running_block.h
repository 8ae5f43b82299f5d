#pragma once

#include <array>
#include <atomic>

#include "check/block_checker.h"
#include "device/cpu/services/device_runtime.h"
#include "device/host/worker.h"
#include "protocol/cpu_abi.h"

namespace anywarp::cpu {

class FiberWarp;
class FiberWarps;

/// What the blocks of one launch share besides their parameters.
struct GridState {
  /// Cooperative groups find it through %envreg1 and %envreg2, and keep their barrier in it.
  struct alignas(64) Workspace {
    uint32_t bytes = 8;
    uint32_t barrier = 0;
  };

  explicit GridState(const Launch& launch)
      : cooperative(launch.cooperative), runtime(launch.host.get()) {}

  Workspace workspace;
  bool cooperative;
  std::atomic<uint64_t> id;  // 0 until a thread asks for it
  DeviceRuntime runtime;
};

/// The device's side of the Block that kernel code passes to its callbacks.
struct RunningBlock : Block {
  host::Worker* runner = nullptr;
  GridState* grid = nullptr;
  FiberWarp* fibers = nullptr;  // thread engine: the running warp
  FiberWarps* allFibers = nullptr;
  check::BlockChecker* checker = nullptr;
  uint32_t firstWarp = 0;  // among those that the checker follows

  uint32_t checkedThread(uint32_t thread) const { return firstWarp * kWarpSize + thread; }

  ANYWARP_KERNEL_FRAME static RunningBlock& of(Block* block) {
    return *static_cast<RunningBlock*>(block);
  }
};

/// The place of the `linear`th element in a box, with x varying fastest.
constexpr std::array<uint32_t, 3> coordinatesOf(uint64_t linear,
                                                const std::array<uint32_t, 3>& size) {
  if (linear < size[0]) {
    return {static_cast<uint32_t>(linear), 0, 0};
  }
  const uint64_t row = linear / size[0];
  return {static_cast<uint32_t>(linear % size[0]), static_cast<uint32_t>(row % size[1]),
          static_cast<uint32_t>(row / size[1])};
}

}  // namespace anywarp::cpu
