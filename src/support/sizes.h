#pragma once

#include <cstdint>

namespace anywarp {

inline constexpr uint64_t kMebibyte = 1 << 20;

constexpr uint64_t roundUp(uint64_t value, uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

}  // namespace anywarp
