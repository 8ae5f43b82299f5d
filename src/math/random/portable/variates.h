// Turns random words into numbers of a distribution. A kernel of floats uses no double.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "math/lanewise.h"

namespace anywarp::math {

enum class DistributionShape { Bits, Uniform, Normal, LogNormal, Poisson };

/// A distribution of real numbers.
template <typename T>
struct Reals {
  ANYWARP_LANES T fromStandardNormal(T value) const {
    value = mean + deviation * value;
    return shape == DistributionShape::LogNormal ? std::exp(value) : value;
  }

  DistributionShape shape;
  T mean;
  T deviation;
};

/// These are in (0, 1].
ANYWARP_LANES float uniformFloat(uint32_t word) {
  return static_cast<float>(word) * 0x1p-32F + 0x1p-33F;
}
ANYWARP_LANES double uniformDouble(uint32_t word) { return (word + 1.0) * 0x1p-32; }
ANYWARP_LANES double uniformDouble(uint64_t bits53) {
  return static_cast<double>(bits53) * 0x1p-53 + 0x1p-54;
}

#ifdef __CUDACC__

template <typename T>
ANYWARP_LANES std::array<T, 2> boxMuller(T u, T v) {
  const T radius = sqrt(-2 * log(u));
  T sine;
  T cosine;
  sincospi(2 * v, &sine, &cosine);
  return {radius * sine, radius * cosine};
}

template <typename T>
ANYWARP_LANES T normalQuantile(uint64_t index, int bits) {
  const uint64_t mirrored = (uint64_t{1} << bits) - 1 - index;
  const T x = normcdfinv(ldexp(static_cast<T>(min(index, mirrored)) + T{0.5}, -bits));
  return index < mirrored ? x : -x;
}

#else

/// Two independent standard normal numbers from two uniform ones.
template <typename T>
std::array<T, 2> boxMuller(T u, T v);

/// The standard normal quantile of the middle of interval `index`, of 2^`bits` equal ones.
template <typename T>
T normalQuantile(uint64_t index, int bits);

#endif

/// The number of a coordinate of Sobol's. Unless it is `wide`, only its upper half counts.
template <typename T>
ANYWARP_LANES T realOfCoordinate(const Reals<T>& reals, uint64_t bits, bool wide) {
  const auto upper = static_cast<uint32_t>(bits >> 32);
  if (reals.shape != DistributionShape::Uniform) {
    const int width = wide && std::is_same_v<T, double> ? 53 : 32;
    return reals.fromStandardNormal(normalQuantile<T>(bits >> (64 - width), width));
  }
  if constexpr (std::is_same_v<T, float>) {
    return uniformFloat(upper);
  } else {
    return wide ? uniformDouble(bits >> 11) : uniformDouble(upper);
  }
}

}  // namespace anywarp::math
