#pragma once

#include <memory>
#include <span>
#include <vector>

#include "device/cpu/launch/resident_block.h"

namespace anywarp::cpu {

/// Gives the blocks of a cluster their turns, and keeps its barrier. They all run on one worker, so
/// each other's shared memory needs no more care than their own. In a launch without clusters, each
/// is one block. It runs any number of clusters, one after another.
class ResidentCluster {
 public:
  /// `blocks` come in the order of their ranks.
  ResidentCluster(std::span<const RunningBlock> blocks, const CpuKernel& kernel,
                  const host::Job& job, uint64_t parameterBytes);

  void start(uint64_t linearIndex);

  /// Runs until the cluster finishes, which it returns, or polls. Throws Error on a deadlock.
  bool advance();

 private:
  bool takeTurns();
  [[noreturn]] void reportDeadlock() const;

  std::vector<std::unique_ptr<ResidentBlock>> blocks_;
  std::array<uint32_t, 3> size_{};      // in blocks
  std::array<uint32_t, 3> gridSize_{};  // in clusters
  std::unique_ptr<check::BlockChecker> checker_;
};

}  // namespace anywarp::cpu
