#pragma once

#include <array>
#include <span>
#include <vector>

#include "device/cpu/launch/running_block.h"

namespace anywarp::cpu {

/// A warp on the thread engine: each lane is a fiber, and they take turns.
///
/// All fibers run at the top of the worker's stack, and a suspended one's frames are copied away.
/// So any thread can recurse deeply, thousands of them need no mapping each, and, as on a GPU, a
/// local address means nothing to another thread.
class FiberWarp {
 public:
  FiberWarp(RunningBlock& block, ThreadEntry entry, uint32_t warp);

  /// Together these behave as a WarpEntry and its frame do.
  WarpState& state() { return state_; }
  Suspension resume();

  /// Goes on from where warp code has bailed out.
  void takeOver(std::span<const std::byte> bailoutState);

  // See Callbacks.
  static uint32_t barrier(Block* block, uint32_t id, uint32_t count, uint32_t predicate,
                          uint32_t wait);
  static uint32_t warpOperation(Block* block, WarpOperation operation, uint32_t members,
                                uint64_t value, uint32_t operand);
  static uint32_t activeMask(Block* block, uint32_t site);
  static void yield(Block* block, uint32_t period);
  static void exit(Block* block);
  static const std::byte* bailoutState(Block* block);
  static uint32_t resumePoint(Block* block);

 private:
  using LaneMask = uint32_t;

  enum class Wait { Barrier, Arrival, Operation, ActiveMask, Turn, Exit };

  /// What a suspended lane waits for.
  struct Request {
    Wait wait = Wait::Exit;
    uint32_t key = 0;  // the barrier's id, the members or the site
    WarpOperation operation = WarpOperation::Sync;
    uint32_t operand = 0;  // the barrier's count, or the lane to read
    uint64_t value = 0;
  };

  struct Lane {
    Request request;
    uint32_t answer = 0;
    uint32_t polls = 0;               // since it last gave others a turn
    host::Context context = nullptr;  // null until it first suspends
    std::vector<std::byte> frames;
  };

  static void enterLane(void* warp);
  static uint32_t await(Block* block, const Request& request);

  void startLanes(LaneMask lanes);
  void runLane(uint32_t index);
  LaneMask lanesWaitingFor(Wait wait) const;
  LaneMask lanesLike(const Request& request) const;
  void answer(LaneMask lanes, uint32_t value);
  void completeOperations();
  void complete(LaneMask group);
  void excuseLanesAtBarriers();
  uint32_t resultOf(uint32_t lane, LaneMask group) const;
  void releaseEarliestActiveMask();
  std::string place() const;
  Suspension arriveAtBarrier();

  RunningBlock& block_;
  ThreadEntry entry_;
  uint32_t warp_;
  WarpState state_{};
  std::array<Lane, kWarpSize> lanes_;
  LaneMask live_ = 0;
  LaneMask ready_ = 0;
  LaneMask atBarrier_ = 0;
  uint32_t running_ = 0;
  uint32_t turnsHeldBack_ = 0;  // polling turns for which an activemask has waited
  std::vector<std::byte> bailoutState_;
  /// The lanes that an operation of each kind has gone on without.
  std::array<LaneMask, static_cast<size_t>(WarpOperation::Xor) + 1> missed_{};
};

}  // namespace anywarp::cpu
