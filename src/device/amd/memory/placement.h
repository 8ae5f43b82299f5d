#pragma once

#include <map>
#include <shared_mutex>
#include <span>

#include "device/amd/agent.h"
#include "device/command.h"

namespace anywarp::amd {

/// Where the program's memory lies, as few atomic operations work across a bus. Thread-safe.
class Placement {
 public:
  /// `card` is null for memory that is no card's for certain.
  void add(Address start, uint64_t bytes, const Agent* card, bool isMovable = false);
  void remove(Address start);

  bool isMovable(Address address) const;
  /// LaunchHeader::locality, for a kernel on that card with those variables and parameters.
  uint32_t localityFor(const Agent& card, std::span<const std::byte> words) const;

 private:
  struct Range {
    uint64_t bytes = 0;
    const Agent* card = nullptr;
    bool isMovable = false;  // and then it counts as the host's
  };

  bool mayBeForeign(Address word, const Agent& card) const;

  mutable std::shared_mutex mutex_;
  std::map<Address, Range> ranges_;
  std::map<const Agent*, size_t> counts_;
};

}  // namespace anywarp::amd
