#include "device/cpu/memory/arena.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "device/host/resources.h"
#include "support/sizes.h"

namespace anywarp::cpu {
namespace {

/// Mapped before the first allocation and after the last.
constexpr uint64_t kMargin = host::kHugePageBytes;

/// Large arrays tend to have sizes that are powers of two. Without a gap between them, equal
/// indices would fall into the same cache sets.
constexpr uint64_t kLargeBytes = 64 << 10;
constexpr uint64_t kStaggerBytes = 4096 + 1536;

/// Fresh pages cost far more than reused ones, so this share of the capacity is kept when freed.
constexpr uint64_t kRetainedShare = 16;

/// Wide spacing takes this share of the spare addresses that are left.
constexpr uint64_t kSpacingShare = 32;

}  // namespace

// Twice the capacity in addresses keeps fragmentation from failing an allocation that would fit.
Arena::Arena(uint64_t capacity, uint64_t granule)
    : reservation_(2 * (capacity + kMargin), host::kHugePageBytes, host::Reservation::Pages::Huge),
      capacity_(capacity),
      granule_(granule),
      spareBytes_((reservation_.size() - capacity_) / (host::addressSpaceLimit() ? 16 : 2)) {
  if (reservation_.size() > 2 * kMargin) {
    addGap({reinterpret_cast<Address>(reservation_.begin()) + kMargin,
            reservation_.size() - 2 * kMargin});
  }
}

Address Arena::allocate(uint64_t bytes, uint64_t alignment, Spacing spacing) {
  if (bytes > capacity_ || alignment > capacity_) {
    return 0;
  }
  alignment = std::max(alignment, granule_);
  const uint64_t stagger = bytes >= kLargeBytes && alignment == granule_ ? kStaggerBytes : 0;
  const uint64_t taken = roundUp(std::max<uint64_t>(bytes, 1) + stagger, alignment);

  const std::scoped_lock lock(mutex_);
  const uint64_t spacingBytes =
      spacing == Spacing::Wide ? spareBytes_ / kSpacingShare / granule_ * granule_ : 0;
  const uint64_t span = taken + spacingBytes;
  const std::optional<Range> gap = bestGapFor(span, alignment);
  if (!gap || usedBytes_ + bytes > capacity_) {
    return 0;
  }
  const Address address = roundUp(gap->begin, alignment);
  const Address end = address + span;
  if (!reservation_.commit(end - reinterpret_cast<Address>(reservation_.begin()) + kMargin)) {
    return 0;
  }
  removeGap(*gap);
  for (const Range rest :
       {Range{gap->begin, address - gap->begin}, Range{end, gap->begin + gap->bytes - end}}) {
    if (rest.bytes > 0) {
      addGap(rest);
    }
  }
  usedBytes_ += taken;
  spareBytes_ -= spacingBytes;
  retainedBytes_ -= std::min(retainedBytes_, taken);
  allocations_.emplace(address, Allocation{{address, span}, spacingBytes});
  return address;
}

bool Arena::free(Address address) {
  const std::scoped_lock lock(mutex_);
  const auto allocation = allocations_.extract(address);
  if (allocation.empty()) {
    return false;
  }
  auto [gap, spacingBytes] = allocation.mapped();
  usedBytes_ -= gap.bytes - spacingBytes;
  retainedBytes_ += gap.bytes - spacingBytes;
  spareBytes_ += spacingBytes;

  if (const auto after = gaps_.find(gap.begin + gap.bytes); after != gaps_.end()) {
    gap.bytes += after->second;
    removeGap({after->first, after->second});
  }
  if (const auto after = gaps_.lower_bound(gap.begin); after != gaps_.begin()) {
    const auto [begin, bytes] = *std::prev(after);
    if (begin + bytes == gap.begin) {
      gap = {begin, bytes + gap.bytes};
      removeGap({begin, bytes});
    }
  }
  addGap(gap);
  if (retainedBytes_ > capacity_ / kRetainedShare) {
    returnPagesToSystem();
  }
  return true;
}

uint64_t Arena::freeBytes() const {
  const std::scoped_lock lock(mutex_);
  return capacity_ - std::min(usedBytes_, capacity_);
}

uint64_t Arena::mappedBytes() const {
  const std::scoped_lock lock(mutex_);
  return reservation_.committed();
}

uint64_t Arena::residentBytes() const {
  constexpr uint64_t kStepBytes = 256 * kMebibyte;
  const uint64_t page = sysconf(_SC_PAGESIZE);
  const uint64_t mapped = mappedBytes();
  std::vector<unsigned char> states;
  uint64_t pages = 0;
  for (uint64_t offset = 0; offset < mapped; offset += kStepBytes) {
    states.assign(std::min(kStepBytes, mapped - offset) / page, 0);
    mincore(reservation_.begin() + offset, states.size() * page, states.data());
    pages += std::ranges::count_if(states, [](unsigned char state) { return (state & 1) != 0; });
  }
  return pages * page;
}

void Arena::trim() {
  const std::scoped_lock lock(mutex_);
  returnPagesToSystem();
}

void Arena::keepMappings() {
  const std::scoped_lock lock(mutex_);
  keepsMappings_ = true;
}

std::optional<Arena::Range> Arena::bestGapFor(uint64_t bytes, uint64_t alignment) const {
  // Whether a tight gap fits depends on where it starts. There may be very many that do not.
  constexpr int kTightGapsTried = 16;
  auto gap = gapsBySize_.lower_bound({bytes, 0});
  for (int tried = 0; gap != gapsBySize_.end(); ++tried) {
    const auto [size, begin] = *gap;
    if (roundUp(begin, alignment) + bytes <= begin + size) {
      return Range{begin, size};
    }
    gap = tried < kTightGapsTried ? std::next(gap)
                                  : gapsBySize_.lower_bound({bytes + alignment - granule_, 0});
  }
  return std::nullopt;
}

void Arena::addGap(Range gap) {
  gaps_.emplace(gap.begin, gap.bytes);
  gapsBySize_.emplace(gap.bytes, gap.begin);
}

void Arena::removeGap(Range gap) {
  gaps_.erase(gap.begin);
  gapsBySize_.erase({gap.bytes, gap.begin});
}

void Arena::returnPagesToSystem() {
  const auto base = reinterpret_cast<Address>(reservation_.begin());
  if (const auto last = gaps_.rbegin();
      last != gaps_.rend() && !keepsMappings_ &&
      last->first + last->second + kMargin == base + reservation_.size()) {
    reservation_.shrink(last->first - base + kMargin);
  }
  for (auto gap = gapsBySize_.lower_bound({host::kHugePageBytes, 0}); gap != gapsBySize_.end();
       ++gap) {
    const Address begin = roundUp(gap->second, host::kHugePageBytes);
    const Address end =
        std::min((gap->second + gap->first) / host::kHugePageBytes * host::kHugePageBytes,
                 base + reservation_.committed());
    if (begin < end) {
      madvise(reinterpret_cast<void*>(begin), end - begin, MADV_DONTNEED);
    }
  }
  retainedBytes_ = 0;
}

}  // namespace anywarp::cpu
