// The scales that go with matrices of 8-bit floats, as cuBLAS's manual lays them out. All are on
// the device, and one without an address is 1. The host's code and the kernels share this.
#pragma once

#include <cstdint>

namespace anywarp::math {

inline constexpr int64_t kShortRun = 32;
inline constexpr int64_t kLongRun = 128;

/// Those of A or B. An outer index is a row of A or a column of B, and an inner one runs along K.
struct FactorScales {
  enum class Mode {
    Whole,      // one float
    Outer,      // a float for each outer index
    Runs32,     // a power of two, in a byte, for each 32 inner indices
    Runs128,    // a float for each 128
    Blocks128,  // a float for each 128 by 128
  };

  Mode mode = Mode::Whole;
  uint64_t data = 0;

  constexpr bool changesAlongSums() const { return mode > Mode::Outer && data != 0; }

  /// Where an element's scale lies, among those of `outers` by `inners` elements.
  constexpr int64_t placeOf(int64_t outer, int64_t inner, int64_t outers, int64_t inners) const {
    const int64_t run = inner / (mode == Mode::Runs32 ? kShortRun : kLongRun);
    const auto fours = [&](int64_t length) { return (inners + 4 * length - 1) / (4 * length); };
    switch (mode) {
      case Mode::Whole:
        return 0;
      case Mode::Outer:
        return outer;
      case Mode::Runs32:  // in tiles of 128 outer indices by 4 runs
        return (outer / 128 * fours(kShortRun) + run / 4) * 512 + outer % 32 * 16 +
               outer % 128 / 32 * 4 + run % 4;
      case Mode::Runs128:
        return run * outers + outer;
      default:
        return outer / kLongRun * fours(kLongRun) * 4 + run;
    }
  }
};

/// The sides of the elements that Mode::Runs32's whole tiles stand for.
constexpr int64_t paddedForRuns(int64_t side) { return (side + 127) / 128 * 128; }

/// The bits of the float that such a byte stands for.
constexpr uint32_t bitsOfPower(uint8_t biased) {
  constexpr uint32_t kLeadingFraction = 1 << 22;  // makes 2^-127 of a zero, and NaN of infinity
  return uint32_t{biased} << 23 | (biased == 0 || biased == UINT8_MAX ? kLeadingFraction : 0);
}

/// The byte of the power of two that a scale with these bits is rounded up to.
constexpr uint8_t powerCovering(uint32_t bits) {
  constexpr uint32_t kMantissas = 1 << 23;
  const uint32_t exponent = bits / kMantissas % 256;
  const bool roundsUp = exponent < 254 && bits % kMantissas > (exponent == 0 ? kMantissas / 2 : 0);
  return exponent + (roundsUp ? 1 : 0);
}

/// How a result is made to fit its type.
struct Narrowing {
  uint64_t scale = 0;
  uint64_t maximum = 0;    // gets the greatest magnitude, from before any scale
  uint64_t runScales = 0;  // gets a scale for each 32 rows of a column, as Mode::Runs32 has them
};

struct Scaling {
  FactorScales a;
  FactorScales b;
  uint64_t c = 0;
  Narrowing d;
  Narrowing auxiliary;
};

}  // namespace anywarp::math
