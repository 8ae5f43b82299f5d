#include "device/cpu/memory/memory_budget.h"

#include <algorithm>
#include <cstdlib>

#include "device/host/resources.h"
#include "support/sizes.h"

namespace anywarp::cpu {
namespace {

/// The system's figure never stands still, and programs compare ours to find their leaks.
/// So ours follows it in steps: short ones for the program's own use, and longer ones for others'.
constexpr int64_t kOwnNoiseBytes = 32 * kMebibyte;
constexpr int64_t kMostNoiseBytes = 256 * kMebibyte;
constexpr int64_t kNoiseShare = 32;

/// A figure that was just reported holds for the allocation that follows.
constexpr uint64_t kFreshNanoseconds = 10'000'000;
constexpr uint64_t kStaleNanoseconds = 1'000'000'000;
/// In between, allocations may take this share of what was free.
constexpr uint64_t kUnmeasuredShare = 16;

/// Under `ulimit -v`, this share is left for kernels' code and the math libraries' buffers.
constexpr uint64_t kAddressesKeptShare = 8;

}  // namespace

uint64_t MemoryBudget::usedBytes() const {
  return device_.usedBytes() + hostVisible_.usedBytes() + chargedBytes_;
}

uint64_t MemoryBudget::leftAfter(uint64_t used) const {
  return ceiling_ - std::min(ceiling_, used);
}

void MemoryBudget::measurePages() {
  const uint64_t charged = chargedBytes_;
  const uint64_t inArenas = device_.residentBytes() + hostVisible_.residentBytes();
  const uint64_t mapped = charged != 0 ? std::min(charged, host::residentSharedBytes()) : 0;
  const auto measured = static_cast<int64_t>(host::availableMemoryBytes() + inArenas + mapped);
  const int64_t noise = std::min(kMostNoiseBytes, measured / kNoiseShare);
  // The system's figure is an estimate, and the program's own is exact.
  const auto hostBytes = static_cast<int64_t>(host::residentPrivateBytes() - inArenas);
  if (measuredAt_ != 0 && std::abs(hostBytes - hostBytes_) > kOwnNoiseBytes) {
    pageBytes_ =
        std::clamp(pageBytes_ - (hostBytes - hostBytes_), measured - noise, measured + noise);
    hostBytes_ = hostBytes;
  } else if (std::abs(measured - pageBytes_) > noise) {
    pageBytes_ = measured;
    hostBytes_ = hostBytes;
  }
}

void MemoryBudget::measure() {
  measurePages();
  ceiling_ = std::min<uint64_t>(device_.capacity(), pageBytes_);
  if (const std::optional<uint64_t> limit = host::addressSpaceLimit()) {
    uint64_t addresses = host::addressSpaceLeft() + device_.mappedBytes() +
                         hostVisible_.mappedBytes() + chargedBytes_;
    addresses -= std::min(addresses, *limit / kAddressesKeptShare);
    ceiling_ = std::min(ceiling_, addresses / kOwnNoiseBytes * kOwnNoiseBytes);
  }
  usedWhenMeasured_ = usedBytes();
  measuredAt_ = host::monotonicNanoseconds();
}

uint64_t MemoryBudget::freeBytes() {
  const std::scoped_lock lock(mutex_);
  measure();
  return leftAfter(usedBytes());
}

bool MemoryBudget::hasRoomFor(uint64_t bytes) {
  if (bytes > device_.capacity()) {
    return false;
  }
  const std::scoped_lock lock(mutex_);
  const uint64_t used = usedBytes();
  const uint64_t age = host::monotonicNanoseconds() - measuredAt_;
  const bool modest =
      used + bytes <= usedWhenMeasured_ + leftAfter(usedWhenMeasured_) / kUnmeasuredShare;
  if (bytes > leftAfter(used) || age > (modest ? kStaleNanoseconds : kFreshNanoseconds)) {
    measure();
  }
  return bytes <= leftAfter(used);
}

bool MemoryBudget::charge(uint64_t bytes) {
  const bool room = hasRoomFor(bytes);
  chargedBytes_ += room ? bytes : 0;
  return room;
}

}  // namespace anywarp::cpu
