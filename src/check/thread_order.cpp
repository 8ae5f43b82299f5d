#include "check/thread_order.h"

#include <algorithm>
#include <span>
#include <utility>

#include "support/bits.h"

namespace anywarp::check {
namespace {

void raiseTo(std::span<uint32_t> clocks, std::span<const uint32_t> others) {
  for (size_t index = 0; index < others.size(); ++index) {
    clocks[index] = std::max(clocks[index], others[index]);
  }
}

auto joined(std::vector<uint32_t> clocks, std::span<const uint32_t> others) {
  raiseTo(clocks, others);
  return std::make_shared<const std::vector<uint32_t>>(std::move(clocks));
}

}  // namespace

void ThreadOrder::reset(uint32_t threads) {
  const size_t count = size_t{(threads + kWarpSize - 1) / kWarpSize} * kWarpSize;
  threads_.assign(count, {std::make_shared<const Clocks>(count)});
  for (uint32_t thread = 0; thread < count; ++thread) {
    threads_[thread].lanes[thread % kWarpSize] = 1;
  }
  barriers_.clear();
  released_.clear();
  completed_ = nullptr;
}

bool ThreadOrder::precedes(uint32_t other, uint32_t time, uint32_t thread) const {
  const Thread& known = threads_[thread];
  return (*known.block)[other] >= time ||
         (other / kWarpSize == thread / kWarpSize && known.lanes[other % kWarpSize] >= time);
}

void ThreadOrder::joinLanes(uint32_t warp, uint32_t lanes) {
  const std::span members = std::span(threads_).subspan(size_t{warp} * kWarpSize, kWarpSize);
  Thread all;
  forEachBit(lanes, [&](uint32_t lane) {
    const Thread& member = members[lane];
    raiseTo(all.lanes, member.lanes);
    all.block =
        !all.block || all.block == member.block ? member.block : joined(*all.block, *member.block);
  });
  forEachBit(lanes, [&](uint32_t lane) {
    members[lane] = all;
    ++members[lane].lanes[lane];
  });
}

void ThreadOrder::contribute(uint32_t thread, Gathering& gathering) {
  Thread& known = threads_[thread];
  gathering.clocks.resize(threads_.size());
  if (gathering.lastAdded != known.block) {
    gathering.lastAdded = known.block;
    raiseTo(gathering.clocks, *known.block);
  }
  raiseTo(std::span(gathering.clocks).subspan(thread - thread % kWarpSize), known.lanes);
  ++known.lanes[thread % kWarpSize];
}

void ThreadOrder::arrive(uint32_t barrier, uint32_t warp) {
  Gathering& gathering = barriers_[barrier];
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    contribute(warp * kWarpSize + lane, gathering);
  }
}

void ThreadOrder::leave(uint32_t barrier, uint32_t firstWarp, uint32_t warps) {
  const auto all = std::make_shared<const Clocks>(std::exchange(barriers_[barrier], {}).clocks);
  forEachBit(warps, [&](uint32_t warp) {
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      threads_[(firstWarp + warp) * kWarpSize + lane].block = all;
    }
  });
}

void ThreadOrder::complete(uint32_t barrier) {
  completed_ = std::make_shared<const Clocks>(std::exchange(barriers_[barrier], {}).clocks);
}

void ThreadOrder::leaveCompleted(uint32_t warp) {
  SharedClocks before;
  SharedClocks after;
  for (uint32_t lane = 0; completed_ && lane < kWarpSize; ++lane) {
    SharedClocks& known = threads_[warp * kWarpSize + lane].block;
    if (known != before) {
      before = known;
      after = joined(*known, *completed_);
    }
    known = after;
  }
}

void ThreadOrder::release(uint32_t thread, uint64_t address) {
  SharedClocks& released = released_[address];
  Gathering gathering{released ? *released : Clocks()};
  contribute(thread, gathering);
  released = std::make_shared<const Clocks>(std::move(gathering.clocks));
}

void ThreadOrder::acquire(uint32_t thread, uint64_t address) {
  Thread& known = threads_[thread];
  if (const auto found = released_.find(address);
      found != released_.end() && found->second != known.lastAcquired) {
    known.lastAcquired = found->second;
    known.block = joined(*known.block, *found->second);
  }
}

}  // namespace anywarp::check
