#include "device/cpu/launch/resident_cluster.h"

#include <algorithm>

namespace anywarp::cpu {

ResidentCluster::ResidentCluster(std::span<const RunningBlock> blocks, const CpuKernel& kernel,
                                 const host::Job& job, uint64_t parameterBytes) {
  const RunningBlock& first = blocks.front();
  for (uint32_t axis = 0; axis < size_.size(); ++axis) {
    size_[axis] = first.cluster[axis];
    gridSize_[axis] = first.gridSize[axis] / size_[axis];
  }
  for (const RunningBlock& block : blocks) {
    blocks_.push_back(std::make_unique<ResidentBlock>(block, kernel, job));
  }
  if (!kernel.checks) {
    return;
  }
  std::vector<const Block*> followed;
  followed.reserve(blocks_.size());
  for (const auto& resident : blocks_) {
    followed.push_back(&resident->block());
  }
  checker_ = std::make_unique<check::BlockChecker>(
      *kernel.checks, kernel.name, std::move(followed),
      std::vector<check::BlockChecker::Range>{
          {reinterpret_cast<Address>(first.parameters), parameterBytes},
          {reinterpret_cast<Address>(&first.grid->workspace), sizeof first.grid->workspace}});
  for (uint32_t rank = 0; rank < blocks_.size(); ++rank) {
    blocks_[rank]->block().checker = checker_.get();
    blocks_[rank]->block().firstWarp = checker_->firstWarpOf(rank);
  }
}

void ResidentCluster::start(uint64_t linearIndex) {
  const std::array<uint32_t, 3> cluster = coordinatesOf(linearIndex, gridSize_);
  for (uint32_t rank = 0; rank < blocks_.size(); ++rank) {
    std::array<uint32_t, 3> index = coordinatesOf(rank, size_);
    for (uint32_t axis = 0; axis < index.size(); ++axis) {
      index[axis] += cluster[axis] * size_[axis];
    }
    blocks_[rank]->start(index);
  }
  if (checker_) {
    checker_->startCluster();
  }
}

bool ResidentCluster::advance() {
  try {
    return takeTurns();
  } catch (const Error& error) {
    if (checker_) {
      checker_->reportFailure(error.status(), error.what());
    }
    throw;
  }
}

bool ResidentCluster::takeTurns() {
  for (bool polled = false; !polled;) {
    for (const auto& block : blocks_) {
      block->advance();
    }
    if (std::ranges::all_of(blocks_, &ResidentBlock::isFinished)) {
      return true;
    }
    polled = std::ranges::any_of(blocks_, &ResidentBlock::canRun);
    if (std::ranges::none_of(blocks_, &ResidentBlock::holdsUpCluster)) {
      if (checker_) {
        checker_->completeClusterBarrier();
      }
      std::ranges::for_each(blocks_, &ResidentBlock::passClusterBarrier);
    } else if (!polled) {
      reportDeadlock();
    }
  }
  return false;
}

void ResidentCluster::reportDeadlock() const {
  const auto late = std::ranges::find_if(blocks_, &ResidentBlock::holdsUpCluster);
  const auto [x, y, z] = (*late)->block().index;
  fail(Status::LaunchFailed,
       "deadlock in block ({}, {}, {}): some of its threads wait at the cluster's barrier, and "
       "others at one of the block's",
       x, y, z);
}

}  // namespace anywarp::cpu
