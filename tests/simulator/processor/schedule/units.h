// The compute units: their caches, and the room that they have for workgroups.
#pragma once

#include <memory>
#include <vector>

#include "machine/random.h"
#include "machine/target.h"
#include "memory/cache.h"

namespace simulator {

/// What a workgroup takes of a unit, or what a unit has left.
struct Room {
  /// Of registers and wave slots: whichever a kernel runs out of first. Any occupancy divides this.
  static constexpr uint32_t kPerSimd = 720720;

  uint32_t simds = 0;
  uint32_t sharedBytes = 0;
  uint32_t barriers = 0;

  /// How many times it holds that.
  uint32_t holds(const Room& need) const;
};

/// A compute unit, or on RDNA the pair of them that is a WGP.
class Unit {
 public:
  Unit(const Target& target, Pages& pages, uint32_t number);

  static Room capacity(const Target& target);

  uint32_t number() const { return number_; }
  bool fits(const Room& need) const;
  void take(const Room& need);
  void giveBack(const Room& need);

  Cache& scalarCache() { return caches_[0]; }
  /// The two halves of a WGP have one each.
  Cache& vectorCache(unsigned half) { return caches_[caches_.size() - 1 - (paired_ ? half : 0)]; }
  std::vector<Cache>& caches() { return caches_; }

 private:
  uint32_t number_;
  bool paired_;
  Room free_;
  std::vector<Cache> caches_;
};

}  // namespace simulator
