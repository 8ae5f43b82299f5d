#pragma once

#include <optional>

#include "check/thread_order.h"

namespace anywarp::check {

/// Recent accesses to each byte of a cluster's shared memory, for finding races: two accesses with
/// no order between them, of which one writes, unless both are atomic or volatile. Volatile data
/// does race with that of another warp.
class SharedHistory {
 public:
  struct Access {
    uint32_t time = 0;  // 0: there has been none
    uint32_t site = 0;
    uint16_t thread = 0;
    bool atomic : 1 = false;
    bool volatileData : 1 = false;
    bool writes : 1 = false;
  };

  void reset(uint64_t bytes) {
    plain_.assign(bytes, {});
    atomic_.clear();
  }

  /// Returns an earlier access that this one races with. Threads that all store the same value do
  /// not race, and `changesNothing` says that this write stores what is there.
  std::optional<Access> record(uint64_t offset, uint32_t bytes, const Access& access,
                               bool changesNothing, const ThreadOrder& order);

 private:
  /// Two of the accesses that do not race with each other.
  using Sample = std::array<Access, 2>;

  struct PlainAccesses {
    Access write;
    Sample reads;
    uint32_t agreeingWarps = 0;  // those that have written, if several threads wrote one value
  };

  /// Kept apart, as an atomic access must not hide a plain one from the next atomic one.
  struct AtomicAccesses {
    Sample writes;
    Sample reads;
  };

  std::vector<PlainAccesses> plain_;
  std::vector<AtomicAccesses> atomic_;  // empty until there is one
};

}  // namespace anywarp::check
