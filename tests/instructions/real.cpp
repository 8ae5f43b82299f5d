#include "instructions/real.h"

#include <cmath>

namespace anywarp::test {

double Format::decode(uint64_t bits) const {
  const uint64_t unit = uint64_t{1} << fractionBits;
  const uint64_t fraction = bits % unit;
  const auto exponent = static_cast<int>((bits & infinity()) >> fractionBits);
  double size = std::ldexp(exponent == 0 ? 2 * fraction : unit + fraction,
                           exponent - bias() - static_cast<int>(fractionBits));
  if ((bits & infinity()) == infinity()) {
    size = fraction == 0 ? INFINITY : NAN;
  }
  return (bits & sign()) != 0 ? -size : size;
}

uint64_t Format::encode(double value) const {
  const double size = std::fabs(round(value));
  const uint64_t signBit = std::signbit(value) ? sign() : 0;
  if (!std::isfinite(size)) {
    return signBit | (std::isnan(size) ? sign() - 1 : infinity());
  }
  const int exponent = std::max(size == 0 ? 0 : std::ilogb(size) + bias(), 1);
  const auto significand =
      static_cast<uint64_t>(std::ldexp(size, bias() + static_cast<int>(fractionBits) - exponent));
  return signBit | ((static_cast<uint64_t>(exponent - 1) << fractionBits) + significand);
}

double Format::round(long double value, mpfr_rnd_t mode) const {
  return compute([](auto result, auto x, auto, auto, auto how) { return mpfr_set(result, x, how); },
                 {value}, mode);
}

double Format::compute(const RealFunction& function, std::array<long double, 3> operands,
                       mpfr_rnd_t mode) const {
  MPFR_DECL_INIT(x, 64);
  MPFR_DECL_INIT(y, 64);
  MPFR_DECL_INIT(z, 64);
  MPFR_DECL_INIT(result, 64);
  mpfr_custom_init_set(result, MPFR_NAN_KIND, 0, fractionBits + 1,
                       mpfr_custom_get_significand(result));
  mpfr_set_ld(x, operands[0], MPFR_RNDN);
  mpfr_set_ld(y, operands[1], MPFR_RNDN);
  mpfr_set_ld(z, operands[2], MPFR_RNDN);
  const int inexact = function(result, x, y, z, mode);

  mpfr_set_emin(2 - bias() - static_cast<int>(fractionBits));
  mpfr_set_emax(bias() + 1);
  mpfr_subnormalize(result, mpfr_check_range(result, inexact, mode), mode);
  mpfr_set_emin(MPFR_EMIN_DEFAULT);
  mpfr_set_emax(MPFR_EMAX_DEFAULT);
  return mpfr_get_d(result, MPFR_RNDN);
}

double Format::flush(double value) const {
  return std::fabs(value) < std::ldexp(1.0, 1 - bias()) ? std::copysign(0.0, value) : value;
}

double saturated(double value) { return value > 0 ? std::fmin(value, 1) : 0; }

}  // namespace anywarp::test
