// SplitMix64's numbers, by Steele, Lea and Flood, of which any can be had directly.
#pragma once

#include <cstdint>

namespace anywarp::math::dnn {

constexpr uint64_t randomBits(uint64_t seed, uint64_t index) {
  uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/// From 0 on, and below 1.
constexpr double uniformNumber(uint64_t seed, uint64_t index) {
  return static_cast<double>(static_cast<int64_t>(randomBits(seed, index) >> 11)) * 0x1p-53;
}

}  // namespace anywarp::math::dnn
