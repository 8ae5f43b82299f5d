// SplitMix64's numbers, by Steele, Lea and Flood, of which any can be had directly.
#pragma once

#include <cmath>
#include <cstdint>

namespace anywarp::math::dnn {

constexpr uint64_t randomBits(uint64_t seed, uint64_t index) {
  uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/// As many as a double has digits.
constexpr uint64_t uniformBits(uint64_t seed, uint64_t index) {
  return randomBits(seed, index) >> 11;
}

/// Those bits are below it with that chance.
inline uint64_t thresholdOf(double chance) {
  return static_cast<uint64_t>(std::ceil(chance * 0x1p53));
}

}  // namespace anywarp::math::dnn
