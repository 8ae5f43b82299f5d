#include "device/cpu/services/bulk_memory.h"

#include <bit>
#include <cstring>

#include "device/cpu/services/bulk_arithmetic.h"
#include "support/bits.h"

namespace anywarp::cpu {
namespace {

std::byte* bytesAt(Address address) { return reinterpret_cast<std::byte*>(address); }

}  // namespace

void BulkMemory::perform(const Run& run, auto act) const {
  if (block_.checker == nullptr) {
    expectWithinShared(run.to, run.bytes);
    expectWithinShared(run.from.value_or(0), run.bytes);
    act(0, run.bytes);
    return;
  }
  const uint32_t word = run.elementBytes != 0
                            ? run.elementBytes
                            : 1U << std::countr_zero(run.to | run.from.value_or(0) | run.bytes | 4);
  for (uint32_t offset = 0; run.bytes - offset >= word; offset += word) {
    if (checkWord(run, offset, word)) {
      act(offset, word);
    }
  }
}

bool BulkMemory::checkWord(const Run& run, uint32_t offset, uint32_t bytes) const {
  const uint32_t alignment = std::max(alignment_, bytes);
  CheckSite site{.bytes = bytes, .vectorBytes = alignment, .vectorOffset = offset % alignment};
  uint64_t value = 0;
  const uint64_t origin =
      run.from ? block_.checker->checkOnBehalf(site, thread_, *run.from + offset) : 0;
  const bool isReadable = origin != kAccessRefused;
  if (run.from && isReadable) {
    std::memcpy(&value, bytesAt(*run.from + offset), bytes);
  }
  site.atomic = run.elementBytes != 0;
  site.kind = site.atomic ? CheckKind::Update : CheckKind::Store;
  if (block_.checker->checkOnBehalf(site, thread_, run.to + offset, value,
                                    isReadable ? origin : 0) == kAccessRefused) {
    return false;
  }
  if (!isReadable && !site.atomic) {
    std::memset(bytesAt(run.to + offset), 0, bytes);
  }
  return isReadable;
}

/// A wrong size would otherwise wipe out other blocks before it met an unmapped page.
void BulkMemory::expectWithinShared(Address start, uint32_t bytes) const {
  const uint64_t offset = start - reinterpret_cast<Address>(block_.shared);
  const uint64_t end = block_.sharedBytes + kSharedPadding;
  if (offset < end && bytes > end - offset) {
    fail(Status::IllegalAddress, "a bulk copy of {} bytes runs past the end of shared memory",
         bytes);
  }
}

void BulkMemory::copy(Address to, Address from, uint32_t bytes, uint32_t byteMask) const {
  if (byteMask == kEveryByte) {
    perform({to, from, bytes}, [&](uint32_t offset, uint32_t count) {
      std::memmove(bytesAt(to + offset), bytesAt(from + offset), count);
    });
    return;
  }
  BulkMemory bytewise = *this;
  bytewise.alignment_ = 1;
  for (uint64_t chunk = 0; chunk < bytes; chunk += kBulkAlignment) {
    forEachBit(byteMask,
               [&](uint32_t byte) { bytewise.copy(to + chunk + byte, from + chunk + byte, 1); });
  }
}

void BulkMemory::copyAsTf32(Address to, Address from, uint32_t bytes, bool flushes) const {
  perform({to, from, bytes}, [&](uint32_t offset, uint32_t count) {
    roundToTf32(bytesAt(to + offset), bytesAt(from + offset), count, flushes);
  });
}

void BulkMemory::fill(Address to, uint32_t bytes, uint16_t pattern) const {
  perform({.to = to, .bytes = bytes}, [&](uint32_t offset, uint32_t count) {
    if (pattern == 0) {
      std::memset(bytesAt(to + offset), 0, count);
      return;
    }
    for (uint32_t byte = offset; byte < offset + count; ++byte) {
      *bytesAt(to + byte) = static_cast<std::byte>(pattern >> byte % 2 * 8);
    }
  });
}

void BulkMemory::reduce(Address to, Address from, uint32_t bytes, BulkReduction reduction,
                        BulkElement element) const {
  perform({to, from, bytes, bytesOf(element)}, [&](uint32_t offset, uint32_t count) {
    reduceElements(bytesAt(to + offset), bytesAt(from + offset), count, reduction, element);
  });
}

TensorMap BulkMemory::readMap(Address address) const {
  constexpr uint32_t kMapAlignment = 64;
  TensorMap map;
  for (uint32_t offset = 0; block_.checker != nullptr && offset < sizeof map;
       offset += kMapAlignment) {
    const CheckSite site{.bytes = kMapAlignment, .vectorBytes = kMapAlignment};
    if (block_.checker->checkOnBehalf(site, thread_, address + offset) == kAccessRefused) {
      fail(Status::IllegalAddress, "there is no tensor map at {:#x}", address);
    }
  }
  std::memcpy(&map, bytesAt(address), sizeof map);
  return map;
}

}  // namespace anywarp::cpu
