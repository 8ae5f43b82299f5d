// The caches between a wave and memory, which stands for the L2 cache as well. A line stays stale
// for as long as the memory model lets it, and a store stays in its line until it must leave.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "memory/pages.h"

namespace simulator {

/// How many levels of cache a load or an invalidation goes through.
enum class Reach : uint8_t { Nearest, Outer, Memory };

class Cache {
 public:
  static constexpr uint64_t kLineBytes = 64;

  struct Line {
    uint64_t address = 1;  // which no line has
    uint64_t epoch = 0;    // its clean bytes are valid if this is the cache's
    uint64_t dirty = 0;    // a bit for each byte
    std::byte* home = nullptr;
    Caching caching = Caching::Coarse;
    bool remote = false;
    bool writable = false;
    alignas(8) std::array<std::byte, kLineBytes> data{};
  };

  /// An outer cache is only read through.
  Cache(Pages& pages, Cache* outer) : pages_(pages), outer_(outer) {}

  Line& lineToRead(uint64_t address, Reach reach) {
    Line& line = lineOf(address);
    if (line.epoch != epoch_ || reach != Reach::Nearest) {
      fill(line, reach);
    }
    return line;
  }
  /// The caller changes the data, and marks it dirty.
  Line& lineToWrite(uint64_t address);
  /// Leaves nothing of the line in the caches, so that its home can be changed.
  const Line& lineForAtomic(uint64_t address);

  void writeBack(Line& line);
  void writeBack();
  std::vector<Line*> dirtyLines();
  /// Invalidates the levels that a load of this reach would pass by.
  void invalidate(Reach reach);
  void invalidateOnlyOuter() { outer_->invalidate(Reach::Outer); }
  void forget(uint64_t start, uint64_t bytes);

 private:
  Line& slotOf(uint64_t address) {
    return lines_[((address >> 6) ^ (address >> 14) ^ (address >> 22)) % lines_.size()];
  }
  Line& lineOf(uint64_t address) {
    Line& line = slotOf(address);
    if (line.address != (address & -kLineBytes)) {
      replace(line, address);
    }
    return line;
  }
  void replace(Line& line, uint64_t address);
  void fill(Line& line, Reach reach);
  void invalidateOuter(uint64_t address);

  Pages& pages_;
  Cache* outer_;
  uint64_t epoch_ = 1;
  bool written_ = false;  // since everything was last written back
  std::array<Line, 256> lines_;
};

/// The lines that hold a wave's stores until it waits for them.
class HeldStores {
 public:
  bool empty() const { return stores_.empty(); }
  void hold(Cache& cache, Cache::Line& line, uint64_t ticket);
  /// Those up to this ticket.
  void release(Cache& cache, uint64_t ticket = UINT64_MAX);
  /// Lets the newest overtake the others.
  void releaseNewest(Cache& cache);
  void clear() { stores_.clear(); }

 private:
  struct Store {
    Cache::Line* line;
    uint64_t ticket;
  };

  std::vector<Store> stores_;
};

}  // namespace simulator
