#pragma once

#include <set>
#include <span>

#include "check/divergence.h"
#include "check/memory_map.h"
#include "check/shared_history.h"
#include "protocol/cpu_abi.h"
#include "support/error.h"

namespace anywarp::check {

/// Follows the threads of one cluster after another, and reports their mistakes. Most clusters are
/// one block. Threads and warps are numbered through the cluster: see firstWarpOf().
class BlockChecker {
 public:
  struct Range {
    uint64_t begin = 0;
    uint64_t bytes = 0;

    bool holds(uint64_t address, uint64_t count = 1) const {
      return address - begin < bytes && count <= bytes - (address - begin);
    }

    Range widened(uint64_t margin) const { return {begin - margin, bytes + 2 * margin}; }
  };

  /// `launchMemory` is what the device gives each launch, such as its parameters.
  BlockChecker(const CheckTable& table, const std::string& kernel,
               std::vector<const cpu::Block*> blocks, std::vector<Range> launchMemory);

  uint32_t firstWarpOf(uint32_t rank) const { return rank * threadStride_ / kWarpSize; }

  void startCluster();

  /// Service::Check
  uint64_t check(uint32_t thread, const uint64_t* arguments);
  /// Service::Print, which uses its arguments.
  void checkPrint(uint32_t thread, const char* format, uint64_t arguments);
  /// An access that a service makes for the thread, at its last site. Answers as check() does.
  uint64_t checkOnBehalf(const CheckSite& site, uint32_t thread, uint64_t address,
                         uint64_t value = 0, uint32_t origin = 0);

  // What the scheduler does.
  void exit(uint32_t thread);
  void joinLanes(uint32_t warp, uint32_t lanes, uint32_t members);
  void arrive(uint32_t barrier, uint32_t warp) { order_.arrive(keyOf(barrier, warp), warp); }
  /// The masks start at a block's first warp.
  void release(uint32_t barrier, uint32_t firstWarp, uint32_t waitingWarps, uint32_t exitedWarps);
  void arriveAtCluster(uint32_t warp) { order_.arrive(kClusterKey, warp); }
  void completeClusterBarrier();
  void leaveClusterBarrier(uint32_t warp) { order_.leaveCompleted(warp); }
  /// A block has deadlocked, trapped or faulted.
  void reportFailure(Status status, std::string_view reason);

 private:
  /// For each byte, the origin of its value or kUnwritten.
  using Shadow = std::span<uint32_t>;
  static constexpr uint32_t kUnwritten = UINT32_MAX;
  /// Of the cluster's barrier, in ThreadOrder.
  static constexpr uint32_t kClusterKey = UINT32_MAX;

  struct Access {
    const CheckSite& site;
    uint32_t thread;
    uint64_t address;
    uint64_t value;
    uint32_t origin;  // of the value
  };

  struct LocalVariable {
    Range range;
    std::vector<uint32_t> shadow;
  };

  struct Thread {
    std::vector<LocalVariable> locals;
    bool fenced = false;
  };

  struct UnwrittenRead {
    const CheckSite* site;
    uint32_t thread;
    uint64_t address;
  };

  uint64_t checkAccess(const Access& access);
  uint64_t checkShared(const Access& access);
  uint64_t checkLocal(const Access& access);
  uint64_t checkGlobal(const Access& access);
  uint32_t follow(const Access& access, Shadow shadow, bool unwritten);
  uint32_t readUnwritten(const Access& access);
  void use(uint32_t origin, uint32_t thread, std::string_view purpose);
  void reportRace(const Access& access, const SharedHistory::Access& rival);
  void reportDivergence(const Divergence& divergence);
  void reportStray(uint32_t thread, uint32_t members);
  uint64_t refuse(const Access& access, std::string_view mistake);

  Region* regionAt(uint64_t address, uint32_t bytes);
  LocalVariable* localNear(uint32_t thread, uint64_t address);
  uint32_t rankOf(uint32_t thread) const { return thread / threadStride_; }
  uint32_t keyOf(uint32_t barrier, uint32_t warp) const;
  /// The rank of the block whose shared memory the thread means by this address.
  uint32_t ownerOf(uint32_t thread, uint64_t address) const;
  Range sharedRange(uint32_t rank, const SharedVariable& variable) const;
  bool isNearShared(uint32_t thread, uint64_t address) const;
  void describeAddress(uint32_t thread, uint64_t address, bool shared,
                       std::vector<std::string>& details);

  /// The access's site, or if that has no place, the call that led to it.
  const CheckSite& placed(const Access& access) const;
  std::string threadText(uint32_t thread) const;
  std::string blockText(uint32_t rank) const;
  /// `mistake` is a literal. Each is reported once for a line of a kernel.
  bool isFirst(std::string_view mistake, const CheckSite& site);
  void reportAt(std::string_view what, const CheckSite& site, uint32_t thread,
                std::vector<std::string> details) const;

  const CheckTable& table_;
  const std::string& kernel_;
  std::vector<const cpu::Block*> blocks_;  // by rank
  const cpu::Block& block_;                // the first, for what all have in common
  uint32_t threadStride_;                  // a block's threads, with its last warp full
  uint32_t sharedBytes_;                   // of each block
  std::vector<Range> launchMemory_;
  std::vector<SharedVariable> sharedVariables_;
  std::array<std::shared_ptr<Region>, 8> recentRegions_;
  uint32_t regionsSought_ = 0;
  std::set<std::pair<std::string_view, const CheckSite*>> reported_;

  // Of the running cluster.
  std::vector<uint32_t> liveThreads_;  // by rank
  std::vector<Thread> threads_;
  std::vector<Progress> progress_;
  uint32_t running_ = 0;
  ThreadOrder order_;
  SharedHistory history_;
  std::vector<uint32_t> sharedShadow_;
  std::vector<UnwrittenRead> origins_;  // from number 1
  std::map<std::pair<const CheckSite*, uint32_t>, uint32_t> originNumbers_;
};

}  // namespace anywarp::check
