// Fresh memory is filled with a pattern. Where we cannot see writes, as with the host's to managed
// memory or a math library's, memory counts as written once the pattern is gone.
#pragma once

#include <cstdint>
#include <cstring>

namespace anywarp::check {

/// Not a number as a float or a double, and far from any index.
inline constexpr uint32_t kFiller = 0xfff7a5c3;

/// These two take the whole aligned words that the bytes lie in.
inline void writeFiller(uint64_t address, uint64_t bytes) {
  for (uint64_t word = address / 4 * 4; word < address + bytes; word += 4) {
    std::memcpy(reinterpret_cast<void*>(word), &kFiller, 4);
  }
}

inline bool holdsFiller(uint64_t address, uint64_t bytes) {
  for (uint64_t word = address / 4 * 4; word < address + bytes; word += 4) {
    if (std::memcmp(reinterpret_cast<const void*>(word), &kFiller, 4) != 0) {
      return false;
    }
  }
  return true;
}

}  // namespace anywarp::check
