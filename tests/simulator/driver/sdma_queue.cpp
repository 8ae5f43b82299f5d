// A copy engine. It knows the packets that ROCr writes for a linear copy (sdma_registers.h).
#include <array>
#include <cstring>

#include "driver/failure.h"
#include "driver/queue.h"

namespace simulator {
namespace {

enum class SdmaOperation : uint8_t {
  Nothing = 0,
  Copy = 1,
  Fence = 5,
  Trap = 6,
  Poll = 8,
  Atomic = 10,
  Timestamp = 13,
  ControlCaches = 17,
};

class SdmaQueue final : public Queue {
 public:
  using Queue::Queue;

  bool isBusy() const override { return position_ < end_; }

  bool step() override {
    if (const uint64_t rung = std::atomic_ref(setup_.doorbell); rung != kSilent) {
      end_ = rung;
    }
    const uint64_t first = position_;
    while (isBusy()) {
      const uint32_t words = perform();
      if (words == 0) {
        break;
      }
      position_ += words * sizeof(uint32_t);
      insist(position_ <= end_, "an SDMA packet reaches past the write pointer");
      wordAt<uint64_t>(setup_.request.read_pointer_address, "a read pointer") = position_;
    }
    return position_ != first;
  }

 private:
  uint32_t word(uint32_t index) const {
    const uint64_t offset = (position_ + index * sizeof(uint32_t)) % setup_.request.ring_size;
    return wordAt<uint32_t>(setup_.request.ring_base_address + offset, "an SDMA ring");
  }

  uint64_t pair(uint32_t index) const { return word(index) | uint64_t{word(index + 1)} << 32; }

  /// Returns the packet's length in words, or 0 if it must wait.
  uint32_t perform() {
    const uint32_t header = word(0);
    const uint32_t variant = header >> 8 & 0xff;
    switch (static_cast<SdmaOperation>(header)) {
      case SdmaOperation::Nothing:
        return 1 + (header >> 16 & 0x3fff);
      case SdmaOperation::Copy:
        insist(variant == 0, "the SDMA copy {:#x} is not simulated", header);
        copy(pair(5), pair(3), (word(1) & 0x3fff'ffff) + 1);
        return 7;
      case SdmaOperation::Fence:
        wordAt<uint32_t>(pair(1), "an SDMA fence") = word(3);
        return 4;
      case SdmaOperation::Trap:
        setup_.events.interrupt(word(1) & 0xfff'ffff);
        return 2;
      case SdmaOperation::Poll:
        return isPollOver(header) ? 6 : 0;
      case SdmaOperation::Atomic:
        insist(header >> 25 == 47, "the SDMA atomic {:#x} is not simulated", header);
        wordAt<uint64_t>(pair(1), "a copy's signal") += pair(3);
        return 8;
      case SdmaOperation::Timestamp:
        wordAt<uint64_t>(pair(1), "a copy's timestamp") = ticksNow();
        return 3;
      case SdmaOperation::ControlCaches:
        card().units().release(FenceScope::System);
        card().units().acquire(FenceScope::System);
        return 5;
    }
    stopForMisuse(std::format("the SDMA packet {:#x} is not simulated", header));
  }

  /// One of a register flushes the host's writes, which here have always arrived.
  bool isPollOver(uint32_t header) const {
    const bool readsMemory = header >> 31 != 0;
    insist(!readsMemory || (header >> 28 & 7) == 3, "the SDMA poll {:#x} is not simulated", header);
    return !readsMemory || (wordAt<uint32_t>(pair(1), "a copy's dependency") & word(4)) == word(3);
  }

  void copy(uint64_t to, uint64_t from, uint64_t bytes) const {
    insist(to + bytes <= from || from + bytes <= to, "an SDMA copy from {:#x} overlaps itself",
           from);
    for (uint64_t done = 0; done < bytes;) {
      const std::span<std::byte> part = reach(to + done, bytes - done, "a copy's destination");
      read(from + done, part, "a copy's source");
      done += part.size();
    }
  }

  uint64_t position_ = 0;  // both in bytes, and they never wrap
  uint64_t end_ = 0;
};

}  // namespace

std::unique_ptr<Queue> createSdmaQueue(Queue::Setup setup) {
  return std::make_unique<SdmaQueue>(std::move(setup));
}

}  // namespace simulator
