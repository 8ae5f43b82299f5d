#include "check/shared_history.h"

#include <algorithm>
#include <span>

namespace anywarp::check {
namespace {

using Access = SharedHistory::Access;

uint32_t warpOf(const Access& access) { return access.thread / kWarpSize; }

/// In a cluster, several warps may share a bit.
uint32_t warpBitOf(const Access& access) { return uint32_t{1} << warpOf(access) % 32; }

/// Compares earlier accesses with a new one.
struct Comparison {
  const Access& access;
  const ThreadOrder& order;

  bool isPast(const Access& other) const {
    return order.precedes(other.thread, other.time, access.thread);
  }

  bool conflicts(const Access& other) const {
    const bool outOfStep =
        other.volatileData && access.volatileData && warpOf(other) != warpOf(access);
    return (!other.atomic || !access.atomic || outOfStep) && !isPast(other);
  }

  const Access* rivalAmong(std::span<const Access> plain, std::span<const Access> atomic) const {
    for (const std::span others : {plain, atomic}) {
      for (const Access& other : others) {
        if (conflicts(other)) {
          return &other;
        }
      }
    }
    return nullptr;
  }

  /// Accesses from two warps are the likeliest to include a later one's rival.
  void addTo(std::array<Access, 2>& sample) const {
    auto& [first, second] = sample;
    if (isPast(first)) {
      first = access;
    } else if (isPast(second) || warpOf(first) == warpOf(second)) {
      second = access;
    }
  }
};

}  // namespace

std::optional<Access> SharedHistory::record(uint64_t offset, uint32_t bytes, const Access& access,
                                            bool changesNothing, const ThreadOrder& order) {
  if (access.atomic) {
    atomic_.resize(plain_.size());
  }
  const Comparison comparison{access, order};
  AtomicAccesses none;
  std::optional<Access> found;
  for (uint64_t byte = offset; byte < offset + bytes; ++byte) {
    PlainAccesses& plain = plain_[byte];
    AtomicAccesses& atomic = atomic_.empty() ? none : atomic_[byte];
    const Access* rival = comparison.rivalAmong({&plain.write, 1}, atomic.writes);
    if (!access.writes) {
      rival = (plain.agreeingWarps & warpBitOf(access)) != 0 ? nullptr : rival;
    } else if (rival != nullptr && changesNothing) {
      plain.agreeingWarps |= warpBitOf(*rival) | warpBitOf(access);
      rival = nullptr;
    } else {
      plain.agreeingWarps = 0;
      rival = rival != nullptr ? rival : comparison.rivalAmong(plain.reads, atomic.reads);
    }
    if (rival != nullptr) {
      found = *rival;
    }

    if (access.atomic) {
      comparison.addTo(access.writes ? atomic.writes : atomic.reads);
    } else if (access.writes) {
      plain.write = access;
    } else {
      comparison.addTo(plain.reads);
    }
  }
  return found;
}

}  // namespace anywarp::check
