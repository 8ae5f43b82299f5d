#include "address_space.h"

#include <sys/mman.h>

#include <map>
#include <mutex>

#include "settings.h"

namespace pretend {
namespace {

constexpr int kNothing = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
/// What a driver has taken for itself before a program allocates.
constexpr uint64_t kDriverBytes = (6 << 20) + (64 << 10);

struct TakenRanges {
  std::mutex mutex;
  std::map<uint64_t, uint64_t> ends;  // by start
};

TakenRanges& taken() {
  static auto* const ranges = new TakenRanges;
  return *ranges;
}

bool reserve(const Zone& zone, uint64_t offset) {
  void* wanted = reinterpret_cast<void*>(zone.start + offset);
  void* got = mmap(wanted, zone.bytes, PROT_NONE, kNothing, -1, 0);
  if (got != wanted && got != MAP_FAILED) {
    munmap(got, zone.bytes);
  }
  return got == wanted;
}

/// The first place tried is the same in every process, so that lavapipe's cache finds the shaders.
uint64_t reserveZones() {
  constexpr uint64_t kStep = uint64_t{1} << 40;
  const Addresses& addresses = profile().addresses;
  for (uint64_t place = 0x11 * kStep; place < 0x70 * kStep; place += kStep) {
    const uint64_t offset = place - addresses.memory.start;
    if (!reserve(addresses.memory, offset)) {
      continue;
    }
    if (!addresses.sparse || reserve(*addresses.sparse, offset)) {
      return offset;
    }
    munmap(reinterpret_cast<void*>(place), addresses.memory.bytes);
  }
  throw Failure{VK_ERROR_OUT_OF_HOST_MEMORY};
}

/// 0 if there is no room.
uint64_t firstFit(const Zone& zone, uint64_t bytes, uint64_t alignment) {
  const uint64_t end = zone.start + zone.bytes - (zone.fromTop ? kDriverBytes : 0);
  uint64_t hole = zone.start + (zone.fromTop ? 0 : kDriverBytes);
  uint64_t found = 0;
  for (auto next = taken().ends.lower_bound(hole);; hole = next++->second) {
    const bool isLast = next == taken().ends.end() || next->first >= end;
    const uint64_t holeEnd = isLast ? end : next->first;
    if (const uint64_t lowest = roundUp(hole, alignment);
        lowest <= holeEnd && holeEnd - lowest >= bytes) {
      found = zone.fromTop ? (holeEnd - bytes) / alignment * alignment : lowest;
    }
    if (isLast || (found != 0 && !zone.fromTop)) {
      return found;
    }
  }
}

}  // namespace

uint64_t hostOffset() {
  static const uint64_t offset = reserveZones();
  return offset;
}

AddressRange::AddressRange(uint64_t bytes, uint64_t alignment, VkBufferCreateFlags flags)
    : bytes_(roundUp(bytes, alignment)) {
  const Addresses& addresses = profile().addresses;
  const bool isApart = addresses.sparse && (flags & addresses.sparseFlag) != 0;
  if (bytes_ >= addresses.fragmentBytes) {
    alignment = std::max(alignment, addresses.fragmentBytes);
  }
  const uint64_t guarded = bytes_ + addresses.guardBytes;
  const std::scoped_lock lock(taken().mutex);
  start_ = firstFit(isApart ? *addresses.sparse : addresses.memory, guarded, alignment);
  check(start_ != 0 ? VK_SUCCESS : VK_ERROR_OUT_OF_DEVICE_MEMORY);
  taken().ends[start_] = start_ + guarded;
  host_ = onHost(start_);
}

AddressRange::~AddressRange() {
  makeInaccessible(host_, bytes_);
  const std::scoped_lock lock(taken().mutex);
  taken().ends.erase(start_);
}

void makeInaccessible(void* start, uint64_t bytes) {
  if (mmap(start, bytes, PROT_NONE, kNothing | MAP_FIXED, -1, 0) == MAP_FAILED) {
    std::abort();
  }
}

}  // namespace pretend
