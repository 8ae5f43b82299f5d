#include "device/cpu/launch/fiber_warp.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "support/bits.h"
#include "support/error.h"

namespace anywarp::cpu {
namespace {

/// A polling lane can still run, so activemask waits for it; but not for ever, as it may be polling
/// for one of the lanes that are held back.
constexpr uint32_t kMostTurnsHeldBack = 256;

uint32_t reduce(WarpOperation operation, uint32_t left, uint32_t right) {
  const auto signedLeft = static_cast<int32_t>(left);
  const auto signedRight = static_cast<int32_t>(right);
  switch (operation) {
    case WarpOperation::Add:
      return left + right;
    case WarpOperation::MinSigned:
      return std::min(signedLeft, signedRight);
    case WarpOperation::MinUnsigned:
      return std::min(left, right);
    case WarpOperation::MaxSigned:
      return std::max(signedLeft, signedRight);
    case WarpOperation::MaxUnsigned:
      return std::max(left, right);
    case WarpOperation::And:
      return left & right;
    case WarpOperation::Or:
      return left | right;
    case WarpOperation::Xor:
      return left ^ right;
    default:
      throw InternalError("a warp operation is not a reduction");
  }
}

}  // namespace

FiberWarp::FiberWarp(RunningBlock& block, ThreadEntry entry, uint32_t warp)
    : block_(block), entry_(entry), warp_(warp) {}

Suspension FiberWarp::resume() {
  if (std::exchange(state_.resumePoint, 1) == 0) {
    const uint32_t count = std::min(kWarpSize, block_.threadCount - warp_ * kWarpSize);
    startLanes((uint64_t{1} << count) - 1);
  }
  answer(std::exchange(atBarrier_, 0), state_.barrierResult);
  block_.fibers = this;

  while (ready_ != 0) {
    forEachBit(std::exchange(ready_, 0), [&](uint32_t lane) { runLane(lane); });
    const LaneMask polling = lanesWaitingFor(Wait::Turn);
    completeOperations();
    if (polling == 0 && ready_ == 0) {
      releaseEarliestActiveMask();
    } else if (polling != 0 && ++turnsHeldBack_ > kMostTurnsHeldBack) {
      while (lanesWaitingFor(Wait::ActiveMask) != 0) {
        releaseEarliestActiveMask();
      }
    }
    if (polling != 0) {
      ready_ |= polling;
      return Suspension::Poll;
    }
    if (ready_ == 0 && !bailoutState_.empty()) {
      excuseLanesAtBarriers();
    }
  }
  return live_ == 0 ? Suspension::Exit : arriveAtBarrier();
}

void FiberWarp::takeOver(std::span<const std::byte> bailoutState) {
  bailoutState_.assign(bailoutState.begin(), bailoutState.end());
  LaneMask present = 0;
  for (const auto* group = reinterpret_cast<const LaneGroup*>(bailoutState_.data());
       group->point != 0; ++group) {
    answer(group->lanes, group->point);
    present |= group->lanes;
  }
  state_.resumePoint = 1;
  startLanes(present);
}

void FiberWarp::startLanes(LaneMask lanes) {
  live_ = ready_ = lanes;
  atBarrier_ = 0;
  missed_ = {};
  forEachBit(live_, [&](uint32_t lane) {
    lanes_[lane].context = nullptr;
    lanes_[lane].polls = 0;
  });
}

void FiberWarp::runLane(uint32_t index) {
  Lane& lane = lanes_[index];
  host::Worker& worker = *block_.runner;
  running_ = index;
  lane.request = {.wait = Wait::Exit};
  if (lane.context == nullptr) {
    worker.start(enterLane, this);
  } else {
    std::memcpy(lane.context, lane.frames.data(), lane.frames.size());
    worker.resume(lane.context);
  }
  if (lane.request.wait == Wait::Exit) {
    live_ &= ~(LaneMask{1} << index);
    if (block_.checker != nullptr) {
      block_.checker->exit(block_.checkedThread(warp_ * kWarpSize + index));
    }
  } else {
    lane.frames.assign(lane.context, worker.stackTop());
  }
}

FiberWarp::LaneMask FiberWarp::lanesWaitingFor(Wait wait) const {
  LaneMask found = 0;
  forEachBit(live_ & ~ready_, [&](uint32_t lane) {
    found |= static_cast<LaneMask>(lanes_[lane].request.wait == wait) << lane;
  });
  return found;
}

FiberWarp::LaneMask FiberWarp::lanesLike(const Request& request) const {
  LaneMask found = 0;
  forEachBit(lanesWaitingFor(request.wait), [&](uint32_t lane) {
    const Request& other = lanes_[lane].request;
    const bool same = other.key == request.key && other.operation == request.operation;
    found |= static_cast<LaneMask>(same) << lane;
  });
  return found;
}

void FiberWarp::answer(LaneMask lanes, uint32_t value) {
  forEachBit(lanes, [&](uint32_t lane) { lanes_[lane].answer = value; });
  ready_ |= lanes;
}

void FiberWarp::completeOperations() {
  for (LaneMask left = lanesWaitingFor(Wait::Operation); left != 0;) {
    const Request& request = lanes_[std::countr_zero(left)].request;
    const LaneMask group = lanesLike(request);
    left &= ~group;
    if ((request.key & live_ & ~group) == 0) {
      complete(group);
    }
  }
}

void FiberWarp::complete(LaneMask group) {
  const Request& request = lanes_[std::countr_zero(group)].request;
  if (const LaneMask late = group & missed_.at(static_cast<size_t>(request.operation)); late != 0) {
    fail(Status::LaunchFailed,
         "deadlock in {}: a warp operation named the lanes {:#010x}, which came only after a "
         "barrier",
         place(), late);
  }
  forEachBit(group, [&](uint32_t lane) { lanes_[lane].answer = resultOf(lane, group); });
  ready_ |= group;
  if (block_.checker != nullptr) {
    block_.checker->joinLanes(block_.firstWarp + warp_, group, request.key);
  }
}

/// Much code names the whole warp under `if (lane < n)`. Warp code goes on without lanes that
/// cannot come, so after a bailout the same goes for those that turn out to wait at a barrier
/// instead.
void FiberWarp::excuseLanesAtBarriers() {
  const LaneMask waiting = lanesWaitingFor(Wait::Operation);
  for (LaneMask left = waiting; left != 0;) {
    const Request& request = lanes_[std::countr_zero(left)].request;
    const LaneMask group = lanesLike(request);
    left &= ~group;
    if (const LaneMask absent = request.key & live_ & ~group; (absent & waiting) == 0) {
      complete(group);
      if (request.operation != WarpOperation::Sync) {
        missed_.at(static_cast<size_t>(request.operation)) |= absent;
      }
    }
  }
}

uint32_t FiberWarp::resultOf(uint32_t lane, LaneMask group) const {
  const Request& own = lanes_[lane].request;
  const LaneMask members = group & own.key;
  const auto valueOf = [&](uint32_t other) { return lanes_[other].request.value; };
  uint32_t result = 0;
  switch (own.operation) {
    case WarpOperation::Sync:
      break;
    case WarpOperation::Shuffle: {
      const uint32_t source = own.operand % kWarpSize;
      result = (members >> source & 1) != 0 ? valueOf(source) : 0;
      break;
    }
    case WarpOperation::Ballot:
      forEachBit(members, [&](uint32_t other) {
        result |= static_cast<LaneMask>(valueOf(other) != 0) << other;
      });
      break;
    case WarpOperation::MatchAny:
      forEachBit(members, [&](uint32_t other) {
        result |= static_cast<LaneMask>(valueOf(other) == own.value) << other;
      });
      break;
    default:
      result = own.value;
      forEachBit(members & ~(LaneMask{1} << lane),
                 [&](uint32_t other) { result = reduce(own.operation, result, valueOf(other)); });
  }
  return result;
}

void FiberWarp::releaseEarliestActiveMask() {
  const Request* earliest = nullptr;
  forEachBit(lanesWaitingFor(Wait::ActiveMask), [&](uint32_t lane) {
    if (earliest == nullptr || lanes_[lane].request.key < earliest->key) {
      earliest = &lanes_[lane].request;
    }
  });
  if (earliest != nullptr) {
    const LaneMask group = lanesLike(*earliest);
    answer(group, group);
  }
  // A loop that polls may come to an earlier one in every round.
  if (lanesWaitingFor(Wait::ActiveMask) == 0) {
    turnsHeldBack_ = 0;
  }
}

std::string FiberWarp::place() const {
  return formatted("warp {} of block ({}, {}, {})", warp_, block_.index[0], block_.index[1],
                   block_.index[2]);
}

/// No lane can run. A warp arrives at a barrier once all of its remaining lanes have.
Suspension FiberWarp::arriveAtBarrier() {
  if (const LaneMask stuck = lanesWaitingFor(Wait::Operation); stuck != 0) {
    const Request& request = lanes_[std::countr_zero(stuck)].request;
    fail(Status::LaunchFailed,
         "deadlock in {}: a warp operation with the member mask "
         "{:#010x} waits for the lanes {:#010x}, which wait elsewhere",
         place(), request.key, request.key & live_ & ~lanesLike(request));
  }
  const Request& first = lanes_[std::countr_zero(live_)].request;
  state_.barrierId = first.key;
  state_.barrierCount = first.operand;
  state_.barrierVotes = 0;
  forEachBit(live_, [&](uint32_t lane) {
    const Request& request = lanes_[lane].request;
    if (request.key != first.key) {
      fail(Status::LaunchFailed, "deadlock in {}: its lanes wait at the barriers {} and {}",
           place(), first.key, request.key);
    }
    state_.barrierVotes += request.value != 0 ? 1 : 0;
  });
  const bool waits = lanesWaitingFor(Wait::Barrier) != 0;
  atBarrier_ = live_;
  return waits ? Suspension::Barrier : Suspension::Arrive;
}

ANYWARP_KERNEL_FRAME void FiberWarp::enterLane(void* warp) {
  auto& self = *static_cast<FiberWarp*>(warp);
  self.entry_(&self.block_, self.warp_ * kWarpSize + self.running_);
}

ANYWARP_KERNEL_FRAME uint32_t FiberWarp::await(Block* block, const Request& request) {
  FiberWarp& self = *RunningBlock::of(block).fibers;
  Lane& lane = self.lanes_[self.running_];
  lane.request = request;
  self.block_.runner->suspend(&lane.context);
  return lane.answer;
}

ANYWARP_KERNEL_FRAME uint32_t FiberWarp::barrier(Block* block, uint32_t id, uint32_t count,
                                                 uint32_t predicate, uint32_t wait) {
  return await(block, {.wait = wait != 0 ? Wait::Barrier : Wait::Arrival,
                       .key = id,
                       .operand = count,
                       .value = predicate});
}

ANYWARP_KERNEL_FRAME uint32_t FiberWarp::warpOperation(Block* block, WarpOperation operation,
                                                       uint32_t members, uint64_t value,
                                                       uint32_t operand) {
  return await(block, {Wait::Operation, members, operation, operand, value});
}

ANYWARP_KERNEL_FRAME uint32_t FiberWarp::activeMask(Block* block, uint32_t site) {
  return await(block, {.wait = Wait::ActiveMask, .key = site});
}

ANYWARP_KERNEL_FRAME void FiberWarp::yield(Block* block, uint32_t period) {
  FiberWarp& self = *RunningBlock::of(block).fibers;
  if (uint32_t& polls = self.lanes_[self.running_].polls; ++polls >= period) {
    polls = 0;
    await(block, {.wait = Wait::Turn});
  }
}

ANYWARP_KERNEL_FRAME void FiberWarp::exit(Block* block) { await(block, {.wait = Wait::Exit}); }

ANYWARP_KERNEL_FRAME const std::byte* FiberWarp::bailoutState(Block* block) {
  return RunningBlock::of(block).fibers->bailoutState_.data();
}

ANYWARP_KERNEL_FRAME uint32_t FiberWarp::resumePoint(Block* block) {
  const FiberWarp& self = *RunningBlock::of(block).fibers;
  return self.lanes_[self.running_].answer;
}

}  // namespace anywarp::cpu
