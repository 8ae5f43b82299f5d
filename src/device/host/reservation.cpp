#include "device/host/reservation.h"

#include <sys/mman.h>

#include <atomic>

#include "device/host/resources.h"
#include "support/sizes.h"

namespace anywarp::host {
namespace {

constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

/// Linux maps downwards from 128 TiB, or upwards from about 43, and loads programs at 85.
constexpr uint64_t kFirstUnusedAddress = uint64_t{56} << 40;

uint64_t takeUnusedAddresses(uint64_t bytes) {
  static constinit std::atomic<uint64_t> next = kFirstUnusedAddress;
  return next.fetch_add(bytes);
}

}  // namespace

Reservation::Reservation(uint64_t bytes, uint64_t guardBytes, Pages pages)
    : mappingBytes_(guardBytes + roundUp(bytes, kHugePageBytes) + 2 * kHugePageBytes),
      size_(roundUp(bytes, kHugePageBytes)),
      pages_(pages) {
  if (!addressSpaceLimit()) {
    mapping_ = mmap(nullptr, mappingBytes_, PROT_NONE, kAnonymous, -1, 0);
    // The program may have set a limit since.
    mapping_ = mapping_ != MAP_FAILED ? mapping_ : nullptr;
  }
  const uint64_t start = mapping_ != nullptr ? reinterpret_cast<uint64_t>(mapping_)
                                             : takeUnusedAddresses(mappingBytes_);
  begin_ = reinterpret_cast<std::byte*>(roundUp(start + guardBytes, kHugePageBytes));
}

Reservation::~Reservation() {
  if (mapping_ != nullptr) {
    munmap(mapping_, mappingBytes_);
  }
  shrink(0);
}

bool Reservation::grow(uint64_t bytes) {
  if (bytes > size_) {
    return false;
  }
  std::byte* start = begin_ + committed_;
  const uint64_t more = roundUp(bytes, kHugePageBytes) - committed_;
  if (mapping_ != nullptr) {
    if (mprotect(start, more, PROT_READ | PROT_WRITE) != 0) {
      return false;
    }
  } else if (void* got = mmap(start, more, PROT_READ | PROT_WRITE, kAnonymous, -1, 0);
             got != start) {
    if (got != MAP_FAILED) {
      munmap(got, more);
    }
    return false;
  }
  if (pages_ == Pages::Huge) {
    madvise(start, more, MADV_HUGEPAGE);
  }
  committed_ += more;
  return true;
}

void Reservation::shrink(uint64_t bytes) {
  const uint64_t kept = roundUp(bytes, kHugePageBytes);
  if (mapping_ == nullptr && kept < committed_) {
    munmap(begin_ + kept, committed_ - kept);
    committed_ = kept;
  }
}

}  // namespace anywarp::host
