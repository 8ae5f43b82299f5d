// All that an instruction can see or change.
#pragma once

#include <atomic>
#include <cstring>
#include <vector>

#include "machine/counts.h"
#include "machine/random.h"
#include "machine/registers.h"
#include "machine/target.h"
#include "machine/waits.h"
#include "memory/cache.h"
#include "memory/private_memory.h"

namespace simulator {

/// The word of memory that a wave has last polled.
class Watch {
 public:
  Watch() = default;
  explicit Watch(std::byte* word) : word_(reinterpret_cast<uint32_t*>(word)), seen_(now()) {}

  bool isUnchanged() const { return word_ != nullptr && now() == seen_; }

 private:
  uint32_t now() const { return std::atomic_ref(*word_).load(std::memory_order_relaxed); }

  uint32_t* word_ = nullptr;
  uint32_t seen_ = 0;
};

struct Wave {
  /// Why it has stopped running. The scheduler acts on it.
  enum class Event : uint8_t { None, Idle, Signal, SignalAndAsk, SignalAndWait, Wait, End };

  std::array<uint32_t, kScalarRegisters> s{};
  std::vector<Lanes> v;
  uint64_t pc = 0;  // of the next instruction
  uint32_t mode = 0;
  int32_t slice = 0;  // the instructions that it may still run before another wave does
  Event event = Event::None;
  Allocation allocation;
  uint64_t allLanes = 0;
  Waits waits;

  const Target* target = nullptr;
  Random* random = nullptr;
  Counts* counts = nullptr;
  uint32_t unit = 0;

  std::span<std::byte> shared;
  PrivateMemory scratch;
  Cache* vectorCache = nullptr;
  Cache* scalarCache = nullptr;
  HeldStores held;
  uint64_t lastPoll = 0;
  Watch watch;  // if it stopped because it spins on a load

  unsigned lanes() const { return allocation.lanes; }
  uint64_t exec() const { return mask(kExec); }
  bool scc() const { return s[kScc] != 0; }

  uint64_t pair(unsigned index) const {
    uint64_t value = 0;
    std::memcpy(&value, &s[index], sizeof value);
    return value;
  }
  void setPair(unsigned index, uint64_t value) { std::memcpy(&s[index], &value, sizeof value); }

  /// A bit for each lane, in one register or in two.
  uint64_t mask(unsigned index) const { return lanes() == 64 ? pair(index) : s[index]; }
  void setMask(unsigned index, uint64_t value) {
    if (lanes() == 64) {
      setPair(index, value);
    } else {
      s[index] = value;
    }
  }

  void stop(Event reason = Event::None) {
    event = reason;
    slice = 0;
  }

  /// The register at a distance that only the running wave knows, checked as any other is.
  unsigned indexedVector(unsigned base, uint32_t distance, unsigned count = 1) const;
  unsigned indexedScalar(unsigned base, uint32_t distance, unsigned count) const;

  /// Notes what a coherent load or an atomic saw. To see the same twice is to spin.
  void poll(uint64_t seen);

  Counter storeCounter() const { return target->isRdna() ? Counter::Store : Counter::Load; }
};

}  // namespace simulator
