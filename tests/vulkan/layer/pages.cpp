#include "pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstring>
#include <fstream>
#include <sstream>

#include "entry_points.h"

namespace pretend {
namespace {

constexpr uint64_t kPageBytes = 4096;

/// No part of it is used twice.
int file() {
  static const int descriptor = [] {
    const int created = memfd_create("pretended-memory", MFD_CLOEXEC);
    check(ftruncate(created, int64_t{1} << 60) == 0 ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY);
    return created;
  }();
  return descriptor;
}

std::atomic<uint64_t> fileEnd = 0;

std::byte* mapped(void* result) {
  check(result != MAP_FAILED ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY);
  return static_cast<std::byte*>(result);
}

}  // namespace

Pages::Pages(uint64_t bytes) : file_(file()), start_(fileEnd.fetch_add(bytes)), bytes_(bytes) {}

Pages::~Pages() {
  if (ownsFile_) {
    close(file_);
    return;
  }
  if (borrowed_ != nullptr) {
    giveBack();
  }
  fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, start_, bytes_);
}

std::byte* Pages::map(void* place, uint64_t offset, uint64_t bytes) const {
  return mapped(mmap(place, bytes, PROT_READ | PROT_WRITE,
                     MAP_SHARED | (place != nullptr ? MAP_FIXED : 0), file_, start_ + offset));
}

void Pages::standInFor(std::byte* memory) {
  static constexpr std::array<std::byte, kPageBytes> kZeros{};
  for (uint64_t offset = 0; offset < bytes_; offset += kPageBytes) {
    if (std::memcmp(memory + offset, kZeros.data(), kPageBytes) != 0 &&
        pwrite(file_, memory + offset, kPageBytes, start_ + offset) < 0) {
      throw Failure{VK_ERROR_OUT_OF_HOST_MEMORY};
    }
  }
  borrowed_ = map(memory, 0, bytes_);
}

void Pages::giveBack() const {
  auto* copy = static_cast<std::byte*>(mmap(nullptr, bytes_, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  const uint64_t end = start_ + bytes_;
  // With no more data, lseek gives -1, which is past the end.
  for (uint64_t data = lseek(file_, start_, SEEK_DATA); data < end;) {
    const uint64_t hole = std::min<uint64_t>(lseek(file_, data, SEEK_HOLE), end);
    std::memcpy(copy + (data - start_), borrowed_ + (data - start_), hole - data);
    data = lseek(file_, hole, SEEK_DATA);
  }
  mremap(copy, bytes_, bytes_, MREMAP_MAYMOVE | MREMAP_FIXED, borrowed_);
}

Mapping mappingOf(const void* start, uint64_t bytes) {
  auto next = reinterpret_cast<uint64_t>(start);
  const uint64_t end = next + bytes;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; next < end && std::getline(maps, line);) {
    uint64_t first = 0;
    uint64_t last = 0;
    uint64_t inode = 0;
    char dash = 0;
    std::string rights;
    std::string skipped;
    std::istringstream(line) >> std::hex >> first >> dash >> last >> rights >> skipped >> skipped >>
        inode;
    if (last <= next) {
      continue;
    }
    if (first > next || !rights.starts_with("rw")) {
      return Mapping::Missing;
    }
    if (inode != 0) {
      return rights.ends_with('s') ? Mapping::Shared : Mapping::PrivateFile;
    }
    next = last;
  }
  return next < end ? Mapping::Missing : Mapping::Anonymous;
}

}  // namespace pretend
