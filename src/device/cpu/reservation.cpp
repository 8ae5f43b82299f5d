#include "device/cpu/reservation.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>

#include "support/error.h"

namespace anywarp::cpu {

Reservation::Reservation(uint64_t wanted, uint64_t guardBytes) : size_(wanted) {
  // Under `ulimit -v`, leave most of the address space to the program and to other reservations.
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0) {
    size_ = std::min<uint64_t>(size_, limit.rlim_cur / 4);
  }
  for (;; size_ /= 2) {
    size_ = roundUp(size_, kHugePageBytes);
    mappingBytes_ = guardBytes + size_ + 2 * kHugePageBytes;
    mapping_ =
        mmap(nullptr, mappingBytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping_ != MAP_FAILED) {
      break;
    }
    if (size_ <= kHugePageBytes) {
      fail(Status::OutOfMemory, "the process has no address space left. Raise `ulimit -v`.");
    }
  }
  begin_ = reinterpret_cast<std::byte*>(
      roundUp(reinterpret_cast<uint64_t>(mapping_) + guardBytes, kHugePageBytes));
}

Reservation::~Reservation() { munmap(mapping_, mappingBytes_); }

bool Reservation::grow(uint64_t bytes) {
  const uint64_t end = roundUp(bytes, kHugePageBytes);
  if (bytes > size_ ||
      mprotect(begin_ + committed_, end - committed_, PROT_READ | PROT_WRITE) != 0) {
    return false;
  }
  committed_ = end;
  return true;
}

}  // namespace anywarp::cpu
