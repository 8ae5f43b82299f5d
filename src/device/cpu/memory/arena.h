#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <unordered_map>

#include "device/command.h"
#include "device/host/reservation.h"

namespace anywarp::cpu {

/// A best-fit allocator over one reservation. As on a GPU, the addresses around an allocation are
/// mapped, and a kernel that strays there cannot reach the allocator's records. Thread-safe.
class Arena {
 public:
  /// Sizes and addresses are multiples of `granule`.
  Arena(uint64_t capacity, uint64_t granule);

  /// Wide spacing leaves spare addresses unused after an allocation: many after the first ones, and
  /// fewer as they run out. They do not count against the capacity.
  enum class Spacing : uint8_t { Tight, Wide };

  /// Returns 0 if there is no room.
  Address allocate(uint64_t bytes, uint64_t alignment = 1, Spacing spacing = Spacing::Tight);
  /// Returns false if no allocation starts there.
  [[nodiscard]] bool free(Address address);

  uint64_t capacity() const { return capacity_; }
  uint64_t granule() const { return granule_; }
  bool holds(Address address) const {
    return address - reinterpret_cast<Address>(reservation_.begin()) < reservation_.size();
  }
  uint64_t freeBytes() const;
  uint64_t usedBytes() const { return capacity_ - freeBytes(); }
  /// Accessible, whether allocated or not.
  uint64_t mappedBytes() const;
  /// Backed by pages, whether allocated or not. It takes time in proportion to mappedBytes().
  uint64_t residentBytes() const;

  /// Gives back the pages of what is free, and under `ulimit -v` the addresses at the end.
  void trim();
  /// Someone has put mappings of their own in place of ours, so none may be given back.
  void keepMappings();

  /// Held across fork(), so that the child finds the records whole.
  std::mutex& mutex() const { return mutex_; }

 private:
  struct Range {
    Address begin;
    uint64_t bytes;
  };

  struct Allocation {
    Range range;
    uint64_t spacingBytes;  // the end of the range
  };

  std::optional<Range> bestGapFor(uint64_t bytes, uint64_t alignment) const;
  void addGap(Range gap);
  void removeGap(Range gap);
  void returnPagesToSystem();

  host::Reservation reservation_;
  uint64_t capacity_;
  uint64_t granule_;
  mutable std::mutex mutex_;
  std::map<Address, uint64_t> gaps_;
  std::set<std::pair<uint64_t, Address>> gapsBySize_;
  std::unordered_map<Address, Allocation> allocations_;
  uint64_t usedBytes_ = 0;
  uint64_t spareBytes_;  // of addresses, for spacing
  bool keepsMappings_ = false;
  uint64_t retainedBytes_ = 0;  // freed, and probably still backed by pages
};

}  // namespace anywarp::cpu
