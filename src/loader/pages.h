#pragma once

#include <sys/mman.h>

#include <span>
#include <utility>

#include "loader/system.h"

namespace anywarp::loader {

/// Zeroed memory from the system, as the loader has no heap. It is empty if there is none.
class Pages {
 public:
  explicit Pages(size_t count) {
    const long address =
        systemCall(SYS_mmap, 0, count, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address >= 0) {
      bytes_ = {reinterpret_cast<char*>(address), count};
    }
  }
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() { systemCall(SYS_munmap, bytes_.data(), bytes_.size()); }

  std::span<char> bytes() const { return bytes_; }
  std::span<char> release() { return std::exchange(bytes_, {}); }

 private:
  std::span<char> bytes_;
};

}  // namespace anywarp::loader
