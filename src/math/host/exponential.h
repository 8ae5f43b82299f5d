// Exponentials that the compiler can vectorize, which those of the C library are not.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "math/host/vectorized.h"

namespace anywarp::math {

inline double exponential(double x) { return std::exp(x); }

/// Within two roundings. Arguments past 87 either way count as 87.
ANYWARP_INLINE inline float exponential(float x) {
  constexpr float kLimit = 87;
  constexpr float kShift = 0x1.8p23F;       // adding it leaves a whole number in the low bits
  constexpr float kLn2High = 355.0F / 512;  // short, so that its multiples are exact
  constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);
  x = x < -kLimit ? -kLimit : x;
  x = x > kLimit ? kLimit : x;
  const float shifted = x * std::numbers::log2e_v<float> + kShift;
  const float rest = x - (shifted - kShift) * kLn2High - (shifted - kShift) * kLn2Low;
  float series = 1;
#pragma unroll
  for (int term = 7; term > 0; --term) {
    series = 1 + series * (rest * (1.0F / static_cast<float>(term)));
  }
  return series * std::bit_cast<float>((std::bit_cast<uint32_t>(shifted) + 127) << 23);
}

template <typename T>
ANYWARP_INLINE inline T logistic(T x) {
  return 1 / (1 + exponential(-x));
}

template <typename T>
ANYWARP_INLINE inline T hyperbolicTangent(T x) {
  if constexpr (std::is_same_v<T, double>) {
    return std::tanh(x);
  } else {
    // Near zero the difference would lose its leading digits.
    const T square = x * x;
    const T series = x + x * square * (-1 / T{3} + square * (2 / T{15} - square * (17 / T{315})));
    return square < 0x1p-6F ? series : 2 * logistic(2 * x) - 1;
  }
}

}  // namespace anywarp::math
