#include "compiler/spirv/lower/exact_arithmetic.h"

#include <cmath>

#include "compiler/ir/numeric/rounding.h"

namespace anywarp::compiler::spirv {
namespace {

struct FloatFormat {
  explicit FloatFormat(unsigned width)
      : fraction(width == 32 ? 23 : 52),
        bias(width == 32 ? 127 : 1023),
        sign(uint64_t{1} << (width - 1)) {}

  uint64_t power(int64_t exponent) const { return (bias + exponent) << fraction; }
  uint64_t infinity() const { return power(bias + 1); }
  uint64_t hiddenBit() const { return uint64_t{1} << fraction; }

  unsigned fraction;
  int64_t bias;
  uint64_t sign;
};

/// Vulkan asks no more of a double's estimate than of a float's.
unsigned refinements(Expr x) { return x.width() == 64 ? 2 : 0; }

/// Drops `count` bits, at least one, rounding to nearest even.
Expr shiftRounding(Expr bits, const Term& count) {
  const Expr shift = bits.like(count);
  return (bits + ((1 << (shift - 1)) - 1) + ((bits >> shift) & 1)) >> shift;
}

/// For positive numbers whose quotient and residuals are normal. One correction leaves a neighbour
/// of the exact quotient. Of that and the next, the nearer has the smaller residual; they never
/// tie.
Expr moderateQuotient(Expr a, Expr b) {
  Expr inverse = instruction(spv::OpFDiv, b.type(), {b.like(1), b});
  for (unsigned step = 0; step < refinements(b); ++step) {
    inverse = fusedMultiplyAdd(fusedMultiplyAdd(-b, inverse, 1), inverse, inverse);
  }
  const Expr estimate = a * inverse;
  const Expr near = fusedMultiplyAdd(fusedMultiplyAdd(-b, estimate, a), inverse, estimate);
  const Expr residual = fusedMultiplyAdd(-b, near, a);
  const Expr next = (near.bits() + select(residual > 0, near.bits().like(1), -1)).asFloat();
  return select(magnitude(fusedMultiplyAdd(-b, next, a)) < magnitude(residual), next, near);
}

struct Normalized {
  Expr significand;  // from 1 up to 2
  Expr exponent;
};

Normalized normalize(Expr bits, const FloatFormat& format) {
  const Expr shift = maximum(leadingZeros(bits) - (bits.width() - 1 - format.fraction), 0, true);
  const Expr shifted = bits << shift;
  return {((shifted & (format.hiddenBit() - 1)) | format.power(0)).asFloat(),
          (shifted >> format.fraction) - shift};
}

/// The bits of the quotient of any two magnitudes.
Expr anyQuotient(Expr a, Expr b, const FloatFormat& format) {
  const Normalized dividend = normalize(a, format);
  const Normalized divisor = normalize(b, format);
  const Expr quotient = moderateQuotient(dividend.significand, divisor.significand);
  const Expr fraction = quotient.bits() & (format.hiddenBit() - 1);
  const Expr exponent = (quotient.bits() >> format.fraction) + dividend.exponent - divisor.exponent;

  // A subnormal is rounded again. The residual breaks what would wrongly be a tie.
  const Expr residual = fusedMultiplyAdd(-divisor.significand, quotient, dividend.significand);
  const Expr nudged = ((fraction | format.hiddenBit()) << 2) + (residual > 0).resized(a.width()) -
                      (residual < 0).resized(a.width());
  const Expr dropped = minimum(3 - minimum(exponent, 0, true), format.fraction + 5, true);
  const Expr finite = select(exponent > 0, (exponent << format.fraction) | fraction,
                             shiftRounding(nudged, dropped));

  const uint64_t infinity = format.infinity();
  const Expr infinite = (a == infinity) | (b == 0);
  const Expr zero = (a == 0) | (b == infinity);
  const Expr nan = (a > infinity) | (b > infinity) | (infinite & zero);
  const Expr number =
      select(zero, 0, select(infinite | (exponent > 2 * format.bias), infinity, finite));
  return select(nan, format.sign - 1, number);
}

}  // namespace

Expr exactQuotient(Expr a, Expr b) {
  const FloatFormat format(a.width());
  const auto limit = static_cast<int>(format.bias - format.fraction) / 2;
  const auto isModerate = [&](Expr x) {
    return (magnitude(x) > std::ldexp(1.0, -limit)) & (magnitude(x) < std::ldexp(1.0, limit));
  };
  const Expr size = choose(
      isModerate(a) & isModerate(b),
      [&] { return moderateQuotient(magnitude(a), magnitude(b)).bits(); },
      [&] { return anyQuotient(a.bits() & ~format.sign, b.bits() & ~format.sign, format); });
  return (size | ((a.bits() ^ b.bits()) & format.sign)).asFloat();
}

Expr exactSquareRoot(Expr x) {
  const FloatFormat format(x.width());
  const auto lift = static_cast<int>(2 * format.fraction + 2);
  const Expr small = x < std::ldexp(1.0, lift - static_cast<int>(format.bias) + 8);
  const Expr scaled = x * select(small, x.like(std::ldexp(1.0, 2 * lift)), 1);
  Expr inverse = extended(GLSLstd450InverseSqrt, {scaled});
  for (unsigned step = 0; step < refinements(x); ++step) {
    inverse =
        fusedMultiplyAdd(fusedMultiplyAdd(-(scaled * inverse), inverse, 1), inverse * 0.5, inverse);
  }
  const Expr estimate = scaled * inverse;
  const Expr near =
      fusedMultiplyAdd(fusedMultiplyAdd(-estimate, estimate, scaled), inverse * 0.5, estimate);
  // Tuckerman's test: the nearest root r has previous(r) * r < x <= r * next(r).
  const Expr previous = (near.bits() - 1).asFloat();
  const Expr next = (near.bits() + 1).asFloat();
  const Expr root = select(fusedMultiplyAdd(-previous, near, scaled) <= 0, previous,
                           select(fusedMultiplyAdd(-next, near, scaled) > 0, next, near));
  const Expr ordinary = (x > 0) & (x < std::numeric_limits<double>::infinity());
  return select(ordinary, root * select(small, x.like(std::ldexp(1.0, -lift)), 1),
                select(x < 0, std::numeric_limits<double>::quiet_NaN(), x));
}

/// The product is exact, so the sum is rounded once, to a double. Rounding that again is wrong only
/// if it has landed half-way between two floats, which takes a longer test among the subnormals.
Expr fmaThroughDoubles(Expr a, Expr b, Expr c) {
  const Exprs wide{a.converted(64), b.converted(64), c.converted(64)};
  const Expr sum = extended(GLSLstd450Fma, wide);
  const Exprs words = split(sum, 32);
  constexpr uint32_t kLeastNormalFloat = (1023 - 126) << 20;
  const Expr mayBeHalfWay =
      ((words[0] << 3) == 0x80000000U) | below((words[1] << 1) - 1, (kLeastNormalFloat << 1) - 1);
  return choose(
             mayBeHalfWay, [&] { return addToOdd(wide[0] * wide[1], wide[2]); },
             [&] { return sum; })
      .converted(32);
}

Expr nearestHalfBits(Expr value) {
  constexpr uint32_t kInfinity = 0x7C00;
  const Expr size = magnitude(value);
  const Expr normal = shiftRounding(size.bits(), 13) - ((127 - 15) << 10);
  // Added to this, a subnormal is rounded to its last place, and lands in the low bits.
  const Expr anchor = value.like(0.5);
  const Expr subnormal = (size + anchor).bits() - anchor.bits();
  const Expr code = select(size < 0x1p-14, subnormal, minimum(normal, kInfinity, false));
  return select(isNan(value), 0x7FFF, code | ((value.bits() >> 16) & 0x8000)).resized(16);
}

}  // namespace anywarp::compiler::spirv
