// A wave's counters. A load's result is in its register at once, so this is what notices that a
// card would not have it yet.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "machine/registers.h"

namespace simulator {

/// The kinds of access. Those of a kind end in order, except Scalar's. Where a target counts two
/// kinds together, a wait applies to each, as either may be the one that is left.
enum class Counter : uint8_t { Load, Store, Shared, Message, Scalar };

/// A run of the slots in which results are awaited: a scalar register, or half a vector register.
struct Slots {
  static constexpr unsigned kFirstVector = 192;
  static constexpr unsigned kWords = (kFirstVector + 2 * 512) / 64;

  uint16_t first = 0;
  uint16_t count = 0;

  static Slots scalars(unsigned index, unsigned count) { return of(index, count); }
  static Slots vectors(unsigned index, unsigned count) {
    return of(kFirstVector + 2 * index, 2 * count);
  }
  static Slots half(unsigned index, bool high) { return of(kFirstVector + 2 * index + high, 1); }

  /// Calls visit(word, mask) for each word of a bit set that they reach.
  template <class Visit>
  void forEachWord(Visit visit) const {
    for (unsigned slot = first, end = first + count; slot < end; slot = (slot | 63) + 1) {
      visit(slot / 64, lowBits(end - slot) << (slot % 64));
    }
  }

 private:
  static Slots of(unsigned first, unsigned count) {
    return {static_cast<uint16_t>(first), static_cast<uint16_t>(count)};
  }
};

/// The slots that an instruction reads or writes.
class SlotSet {
 public:
  void add(Slots slots);

 private:
  friend class Waits;

  uint8_t size_ = 0;
  std::array<uint8_t, 11> words_{};
  std::array<uint64_t, 11> masks_{};
};

class Waits {
 public:
  void reset();

  /// Fails if a result is still on its way to one of them.
  void check(const SlotSet& slots) const {
    if (results_.empty()) {
      return;
    }
    for (unsigned i = 0; i < slots.size_; ++i) {
      if (const uint64_t late = awaited_[slots.words_[i]] & slots.masks_[i]) {
        tooEarly(slots.words_[i], late);
      }
    }
  }
  void check(Slots slots) const;

  /// Counts an access, and returns its ticket. Its result may overwrite that of an earlier access
  /// of its kind, if they end in order.
  uint64_t issue(Counter counter, Slots result = {});
  /// Awaits the result of the access that was issued last on this counter too.
  void awaitAlso(Counter counter, Slots result);
  /// Leaves at most `left` accesses unfinished. Returns the last ticket that has ended.
  uint64_t wait(Counter counter, unsigned left);

 private:
  struct Result {
    uint64_t ticket;
    Slots slots;
    Counter counter;
  };

  [[noreturn]] void tooEarly(unsigned word, uint64_t late) const;
  void mark(Slots slots);

  std::array<uint64_t, Slots::kWords> awaited_{};
  std::array<uint64_t, 5> issued_{};
  std::vector<Result> results_;
};

}  // namespace simulator
