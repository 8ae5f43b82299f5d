// Operations on bits that the scalar and the vector unit share.
#pragma once

#include <algorithm>
#include <limits>

#include "machine/registers.h"

namespace simulator {

constexpr uint32_t pack(uint16_t low, uint16_t high) { return low | uint32_t{high} << 16; }

template <class U>
U reverseBits(U x) {
  return __builtin_bitreverse64(x) >> (64 - 8 * sizeof(U));
}

/// The position of the first set bit, or -1.
template <class U>
int32_t firstFromBottom(U x) {
  return x == 0 ? -1 : std::countr_zero(x);
}

template <class U>
int32_t firstFromTop(U x) {
  return x == 0 ? -1 : std::countl_zero(x);
}

template <class T, class Wide>
T saturate(Wide x) {
  return static_cast<T>(
      std::clamp<Wide>(x, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

}  // namespace simulator
