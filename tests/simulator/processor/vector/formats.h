// The floating-point formats, as bits.
#pragma once

#include "vector/bits.h"

namespace simulator {

template <class Word, unsigned Fraction>
struct Binary {
  using Bits = Word;

  static constexpr unsigned kFraction = Fraction;
  static constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
  static constexpr Bits kLeastNormal = Bits{1} << Fraction;
  static constexpr Bits kInfinity = kSign - kLeastNormal;
  static constexpr Bits kQuiet = kLeastNormal / 2;
  static constexpr Bits kOne = (kInfinity >> 1) & kInfinity;

  static constexpr Bits magnitude(Bits x) { return x & ~kSign; }
  static constexpr int exponentField(Bits x) { return static_cast<int>(magnitude(x) >> Fraction); }
  static constexpr bool isNan(Bits x) { return magnitude(x) > kInfinity; }
  static constexpr bool isSignalling(Bits x) { return isNan(x) && (x & kQuiet) == 0; }
  static constexpr Bits flush(Bits x) { return (x & kInfinity) == 0 ? x & kSign : x; }

  /// Orders the numbers, with -0 below +0.
  static constexpr Bits rank(Bits x) { return (x & kSign) != 0 ? ~x : x | kSign; }

  /// IEEE 754's minimumNumber or maximumNumber.
  template <bool Greater>
  static constexpr Bits pickNumber(Bits a, Bits b) {
    if (isNan(a)) {
      return isNan(b) ? a | kQuiet : b;
    }
    return isNan(b) || (rank(a) > rank(b)) == Greater ? a : b;
  }
};

using Binary16 = Binary<uint16_t, 10>;
using Bfloat16 = Binary<uint16_t, 7>;
using Binary32 = Binary<uint32_t, 23>;
using Binary64 = Binary<uint64_t, 52>;

inline float fromHalf(uint16_t bits) { return static_cast<float>(std::bit_cast<_Float16>(bits)); }

/// In the host's rounding mode.
inline uint16_t toHalf(float x) { return std::bit_cast<uint16_t>(static_cast<_Float16>(x)); }

/// Rounds to odd, after which rounding to fewer bits is as if from the double.
inline float narrowToOdd(double x) {
  constexpr uint64_t kLost = lowBits(Binary64::kFraction - Binary32::kFraction);
  const auto bits = std::bit_cast<uint64_t>(x);
  return static_cast<float>(std::bit_cast<double>((bits | ((bits & kLost) + kLost)) & ~kLost));
}

inline float fromBfloat(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

/// To the nearest.
inline uint16_t toBfloat(float x) {
  const auto bits = std::bit_cast<uint32_t>(x);
  return (Binary32::isNan(bits) ? bits | Binary32::kQuiet : bits + 0x7fff + ((bits >> 16) & 1)) >>
         16;
}

/// One of the four formats of 8 bits.
struct Float8 {
  unsigned fraction;  // 3 for fp8, and 2 for bf8
  bool unsignedZero;

  float decode(uint8_t bits) const;
  /// To the nearest. What is too large becomes an infinity if there is one, and else NaN.
  uint8_t encode(float x) const;
};

}  // namespace simulator
