#include "machine/waits.h"

#include <algorithm>
#include <string>

#include "machine/fault.h"

namespace simulator {
namespace {

// A wave stalls before a counter overflows.
constexpr unsigned kMostUnfinished = 63;

bool overlap(Slots a, Slots b) {
  return a.first < b.first + b.count && b.first < a.first + a.count;
}

[[noreturn]] void failToWait(unsigned slot, Counter counter) {
  constexpr std::array kSources{"a vector load", "a store", "LDS", "a message", "a scalar load"};
  const std::string name = slot < Slots::kFirstVector
                               ? "s" + std::to_string(slot)
                               : "v" + std::to_string((slot - Slots::kFirstVector) / 2);
  misuse(name + " is used before the wait for its result from " +
         kSources.at(static_cast<size_t>(counter)));
}

}  // namespace

void SlotSet::add(Slots slots) {
  slots.forEachWord([&](unsigned word, uint64_t mask) {
    const size_t i = std::find(words_.begin(), words_.begin() + size_, word) - words_.begin();
    size_ += i == size_;
    words_.at(i) = word;
    masks_.at(i) |= mask;
  });
}

void Waits::reset() {
  awaited_ = {};
  results_.clear();
}

void Waits::check(Slots slots) const {
  slots.forEachWord([&](unsigned word, uint64_t mask) {
    if (const uint64_t late = awaited_[word] & mask) {
      tooEarly(word, late);
    }
  });
}

uint64_t Waits::issue(Counter counter, Slots result) {
  const uint64_t ticket = ++issued_[static_cast<size_t>(counter)];
  if (result.count == 0) {
    return ticket;
  }
  bool awaited = false;
  result.forEachWord(
      [&](unsigned word, uint64_t mask) { awaited |= (awaited_[word] & mask) != 0; });
  if (awaited) {
    for (const Result& earlier : results_) {
      const bool inOrder = earlier.counter == counter && counter != Counter::Scalar;
      if (!inOrder && overlap(earlier.slots, result)) {
        failToWait(std::max(earlier.slots.first, result.first), earlier.counter);
      }
    }
    wait(counter, kMostUnfinished);
  }
  awaitAlso(counter, result);
  return ticket;
}

void Waits::awaitAlso(Counter counter, Slots result) {
  results_.push_back({issued_[static_cast<size_t>(counter)], result, counter});
  mark(result);
}

uint64_t Waits::wait(Counter counter, unsigned left) {
  const uint64_t issued = issued_[static_cast<size_t>(counter)];
  if (issued <= left || (counter == Counter::Scalar && left != 0)) {
    return 0;
  }
  const uint64_t ended = issued - left;
  const auto hasEnded = [&](const Result& each) {
    return each.counter == counter && each.ticket <= ended;
  };
  if (std::erase_if(results_, hasEnded) != 0) {
    awaited_ = {};
    for (const Result& result : results_) {
      mark(result.slots);
    }
  }
  return ended;
}

void Waits::tooEarly(unsigned word, uint64_t late) const {
  const Slots slot{static_cast<uint16_t>(64 * word + std::countr_zero(late)), 1};
  const auto holds = [&](const Result& each) { return overlap(each.slots, slot); };
  failToWait(slot.first, std::ranges::find_if(results_, holds)->counter);
}

void Waits::mark(Slots slots) {
  slots.forEachWord([&](unsigned word, uint64_t mask) { awaited_[word] |= mask; });
}

}  // namespace simulator
