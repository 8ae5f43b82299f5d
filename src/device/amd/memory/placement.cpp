#include "device/amd/memory/placement.h"

#include <algorithm>
#include <mutex>

#include "device/parameters.h"
#include "protocol/gpu_launch.h"

namespace anywarp::amd {
namespace {

/// A program may pass a pointer less the first index that it uses.
constexpr uint64_t kFarthestOffset = uint64_t{1} << 36;

}  // namespace

void Placement::add(Address start, uint64_t bytes, const Agent* card, bool isMovable) {
  const std::scoped_lock lock(mutex_);
  ranges_[start] = {bytes, card, isMovable};
  ++counts_[card];
}

void Placement::remove(Address start) {
  const std::scoped_lock lock(mutex_);
  --counts_[ranges_.extract(start).mapped().card];
}

bool Placement::isMovable(Address address) const {
  const std::shared_lock lock(mutex_);
  const auto next = ranges_.upper_bound(address);
  if (next == ranges_.begin()) {
    return false;
  }
  const auto& [start, range] = *std::prev(next);
  return range.isMovable && address - start < range.bytes;
}

bool Placement::mayBeForeign(Address word, const Agent& card) const {
  const auto next = ranges_.upper_bound(word);
  if (next != ranges_.begin()) {
    const auto& [start, range] = *std::prev(next);
    if (word - start < range.bytes) {
      return range.card != &card;
    }
    if (word - start - range.bytes < kFarthestOffset) {
      return true;
    }
  }
  return next != ranges_.end() && next->first - word < kFarthestOffset;
}

uint32_t Placement::localityFor(const Agent& card, std::span<const std::byte> words) const {
  const std::shared_lock lock(mutex_);
  const auto own = counts_.find(&card);
  if (ranges_.size() == (own != counts_.end() ? own->second : 0)) {
    return gpu::kParametersAreLocal | gpu::kAllIsLocal;
  }
  const bool anyForeign = std::ranges::any_of(
      addressesIn(words), [&](Address word) { return mayBeForeign(word, card); });
  return anyForeign ? 0 : uint32_t{gpu::kParametersAreLocal};
}

}  // namespace anywarp::amd
