// The polynomials are minimax fits over the reduced range. Each has an error below 2^-24 before
// rounding.
#include "compiler/ir/numeric/approximations.h"

#include <bit>
#include <numbers>

namespace anywarp::compiler {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Adding this rounds a small float to an integer, which then stands in the low bits.
constexpr double kIntegerAnchor = 0x1.8p23;

/// The highest power comes first.
Expr polynomial(Expr x, std::initializer_list<double> coefficients) {
  Expr sum = x.like(*coefficients.begin());
  for (const double coefficient : llvm::drop_begin(coefficients)) {
    sum = fusedMultiplyAdd(sum, x, coefficient);
  }
  return sum;
}

/// A NaN stays a NaN.
Expr clamp(Expr x, double low, double high) {
  const Expr raised = select(x < low, low, x);
  return select(raised > high, high, raised);
}

/// x = n pi + rest, and so sin and cos of x are those of `rest`, negated if n is odd.
struct ReducedAngle {
  Expr rest;
  Expr sign;
};

ReducedAngle reduceAngle(Expr x) {
  const Expr anchored = fusedMultiplyAdd(x, std::numbers::inv_pi, kIntegerAnchor);
  const Expr n = anchored - kIntegerAnchor;
  // Both parts of pi are positive, so that -0 stays -0.
  constexpr double kHigh =
      std::bit_cast<float>(std::bit_cast<uint32_t>(std::numbers::pi_v<float>) - 1);
  constexpr double kLow = std::numbers::pi - kHigh;
  const Expr rest = fusedMultiplyAdd(n, -kLow, fusedMultiplyAdd(n, -kHigh, x));
  // The reduction fails for huge angles, where the result need only be in range.
  return {clamp(rest, -1.6, 1.6), anchored.bits() << 31};
}

}  // namespace

Expr approximateExp2(Expr x) {
  // Masked softmax feeds -inf here all the time, and an underflow is slow on many processors.
  const Expr vanishes = x < -150;
  const Expr bounded = select(vanishes, 0, select(x > 128, 128, x));
  // The low bits then hold the exponent, and the biases of two powers of two.
  constexpr double kAnchor = kIntegerAnchor + 2 * 127;
  const Expr anchored = bounded + kAnchor;
  const Expr fraction = bounded - (anchored - kAnchor);
  const Expr power = polynomial(fraction, {0.00015353362, 0.0013398875, 0.00961843692, 0.0555033237,
                                           0.240226477, std::numbers::ln2, 1});
  // In two steps, as the exponent may lie outside that of a normal number.
  const Expr half = anchored.bits() >> 1;
  const Expr scaled = power * (half << 23).asFloat();
  return select(vanishes, 0, scaled * ((anchored.bits() - half) << 23).asFloat());
}

Expr approximateFlushedExp2(Expr x) {
  // The exponents at the two ends stand for 0 and for infinity.
  const Expr bounded = clamp(x, -127, 128);
  const Expr whole = apply(llvm::Intrinsic::floor, bounded);
  constexpr double kFittedSlope = std::numbers::ln2 - 1.2e-7;
  const Expr power = polynomial(bounded - whole, {0.000216129192, 0.00124678446, 0.00967545155,
                                                  0.0554852821, 0.240229309, kFittedSlope, 1});
  return power * ((whole + (kIntegerAnchor + 127)).bits() << 23).asFloat();
}

Expr approximateLog2(Expr x) {
  const Expr subnormal = x < 0x1p-126;
  const Expr normal = select(subnormal, x * 0x1p24, x).bits();
  const Expr exponent = shiftRight(normal - x.like(std::numbers::sqrt2 / 2).bits(), 23, true);
  const Expr t = (normal - (exponent << 23)).asFloat() - 1;
  const Expr whole =
      x.with(x.builder().CreateSIToFP(select(subnormal, exponent - 24, exponent).get(), x.type()));
  const Expr slope =
      polynomial(t, {0.129264206, -0.208933771, 0.215212271, -0.238675684, 0.287939101,
                     -0.360716254, 0.480910271, -0.721347213, std::numbers::log2e});
  const Expr finite = select(x < kInfinity, fusedMultiplyAdd(t, slope, whole), x);
  return select(x > 0, finite,
                select(x == 0, x.like(-kInfinity), std::numeric_limits<double>::quiet_NaN()));
}

Expr approximateSine(Expr x) {
  const auto [rest, sign] = reduceAngle(x);
  const Expr sine = rest * polynomial(rest * rest, {2.59437593e-06, -0.000198040158, 0.0083329808,
                                                    -0.166666552, 1});
  return (clamp(sine, -1, 1).bits() ^ sign).asFloat();
}

Expr approximateCosine(Expr x) {
  const auto [rest, sign] = reduceAngle(x);
  const Expr cosine = polynomial(
      rest * rest, {-2.60230223e-07, 2.47589051e-05, -0.00138883479, 0.0416666381, -0.5, 1});
  return (cosine.bits() ^ sign).asFloat();
}

Expr tanhNearZero(Expr x) { return x * polynomial(x * x, {2.0 / 15, -1.0 / 3, 1}); }

Expr approximateTanh(Expr x) {
  const Expr size = magnitude(x);
  const Expr series = tanhNearZero(x);
  const Expr decay = approximateExp2(select(size > 10, 10, size) * (-2 * std::numbers::log2e));
  const Expr gap = 1 - decay;
  return select(size < 0.125, series, copySign(gap / (1 + decay), x));
}

}  // namespace anywarp::compiler
