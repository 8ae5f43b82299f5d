// Floating-point formats, with MPFR as the oracle for their arithmetic. A double holds any value.
#pragma once

#include <array>
#include <cstdint>
#include <functional>

// After <cstdint>, it declares its functions on intmax_t.
#include <mpfr.h>

namespace anywarp::test {

struct RoundingMode {
  const char* name;
  mpfr_rnd_t mode;
};

inline constexpr std::array<RoundingMode, 4> kRoundingModes = {
    {{"rn", MPFR_RNDN}, {"rz", MPFR_RNDZ}, {"rm", MPFR_RNDD}, {"rp", MPFR_RNDU}}};

/// An MPFR function of up to three operands.
using RealFunction =
    std::function<int(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t)>;

struct Format {
  const char* name;
  unsigned exponentBits;
  unsigned fractionBits;

  unsigned width() const { return 1 + exponentBits + fractionBits; }
  int bias() const { return (1 << (exponentBits - 1)) - 1; }
  uint64_t sign() const { return uint64_t{1} << (width() - 1); }
  uint64_t infinity() const { return sign() - (uint64_t{1} << fractionBits); }
  double largest() const { return decode(infinity() - 1); }

  /// Reads the low bits.
  double decode(uint64_t bits) const;
  /// Rounds to nearest.
  uint64_t encode(double value) const;

  /// A long double holds any 64-bit integer too.
  double round(long double value, mpfr_rnd_t mode = MPFR_RNDN) const;
  double compute(const RealFunction& function, std::array<long double, 3> operands,
                 mpfr_rnd_t mode) const;

  /// .ftz
  double flush(double value) const;
};

inline constexpr Format kF16{"f16", 5, 10};
inline constexpr Format kBf16{"bf16", 8, 7};
inline constexpr Format kTf32{"tf32", 8, 10};
inline constexpr Format kF32{"f32", 8, 23};
inline constexpr Format kF64{"f64", 11, 52};

/// .sat
double saturated(double value);

}  // namespace anywarp::test
