#include <cmath>
#include <numbers>
#include <random>

#include "instructions/flushing.h"
#include "instructions/forms.h"

namespace anywarp::test {
namespace {

// The bounds are the ISA's. The oracle is the host's library in double precision.
using In = const Operands&;

/// How far a result may be from `exact`, at the argument `x`.
using Bound = std::function<double(double x, double exact)>;

Bound relative(double log2Error, Format format = kF32) {
  return [=](double, double exact) {
    return std::max(std::fabs(exact) * std::exp2(log2Error), format.decode(1));
  };
}

Bound absolute(double log2Error) {
  return [=](double, double) { return std::exp2(log2Error); };
}

Bound units(double count) {
  return [=](double, double exact) {
    return count * std::ldexp(1.0, std::max(std::ilogb(exact), -126) - 23);
  };
}

void addApproximate(Forms& forms, const std::string& name, Format format,
                    double (*function)(double, double), const Bound& bound) {
  const unsigned w = format.width();
  const bool flushes = name.ends_with(".ftz") || deviceFlushes(format);
  const auto flush = [=](double x) { return flushes ? format.flush(x) : x; };
  const std::string code = Forms::code(formatted("{}.{}", name, format.name),
                                       std::vector(name.starts_with("div") ? 3 : 2, w));
  forms.addJudged(code, [=](In in, uint64_t bits) {
    const double x = flush(format.decode(in.a));
    const double exact = function(x, flush(format.decode(in.b)));
    const double rounded = flush(format.round(exact));
    const double result = format.decode(bits);
    // The special arguments have exact results.
    const bool special =
        x == 0 || !std::isfinite(x) || !std::isfinite(rounded) || (flushes && rounded == 0);
    return !special && std::fabs(result - exact) <= bound(x, exact) ? std::string()
                                                                    : judgeFloat(rounded, result);
  });
}

/// The usual inputs, and then as many spread over each of several ranges.
Inputs withRanges(Format format) {
  Inputs inputs = floatInputs(format);
  std::mt19937_64 random(3);
  for (const double range : {2.0, 2 * std::numbers::pi, 150.0, 314.0}) {
    std::uniform_real_distribution<double> spread(-range, range);
    for (unsigned i = 0; i < kInputCount; ++i) {
      inputs.push_back({format.encode(spread(random)), format.encode(spread(random))});
    }
  }
  return inputs;
}

double boundOfSine(double x, double /*exact*/) {
  if (std::fabs(x) > 100 * std::numbers::pi) {
    return 2;
  }
  return std::exp2(std::fabs(x) <= 2 * std::numbers::pi ? -20.5 : -14.7);
}

double boundOfLogarithm(double x, double exact) {
  return (x > 0.5 && x < 2 ? 1 : std::fabs(exact)) * 0x1p-22;
}

double quickQuotient(double x, double y) {
  return std::fabs(y) > 0x1p126 ? x * std::copysign(0.0, y) : x / y;
}

TEST(Approximation, SinglePrecision) {
  Forms forms;
  for (const std::string ftz : {"", ".ftz"}) {
    addApproximate(
        forms, "ex2.approx" + ftz, kF32, [](double x, double) { return std::exp2(x); }, units(2));
    addApproximate(
        forms, "lg2.approx" + ftz, kF32, [](double x, double) { return std::log2(x); },
        boundOfLogarithm);
    addApproximate(
        forms, "sin.approx" + ftz, kF32, [](double x, double) { return std::sin(x); }, boundOfSine);
    addApproximate(
        forms, "cos.approx" + ftz, kF32, [](double x, double) { return std::cos(x); }, boundOfSine);
    addApproximate(
        forms, "rcp.approx" + ftz, kF32, [](double x, double) { return 1 / x; }, units(1));
    addApproximate(
        forms, "sqrt.approx" + ftz, kF32, [](double x, double) { return std::sqrt(x); },
        relative(-23));
    addApproximate(
        forms, "rsqrt.approx" + ftz, kF32, [](double x, double) { return 1 / std::sqrt(x); },
        relative(-22.9));
    addApproximate(
        forms, "div.full" + ftz, kF32, [](double x, double y) { return x / y; }, units(2));
    addApproximate(forms, "div.approx" + ftz, kF32, quickQuotient, units(2));
  }
  addApproximate(
      forms, "tanh.approx", kF32, [](double x, double) { return std::tanh(x); }, relative(-11));
  forms.check(withRanges(kF32));
}

TEST(Approximation, HalfPrecision) {
  Forms halves;
  addApproximate(
      halves, "ex2.approx", kF16, [](double x, double) { return std::exp2(x); },
      relative(-9.9, kF16));
  addApproximate(
      halves, "tanh.approx", kF16, [](double x, double) { return std::tanh(x); },
      absolute(-10.987));
  halves.check(withRanges(kF16));
  Forms brains;
  addApproximate(
      brains, "ex2.approx.ftz", kBf16, [](double x, double) { return std::exp2(x); },
      relative(-7, kBf16));
  addApproximate(
      brains, "tanh.approx", kBf16, [](double x, double) { return std::tanh(x); }, absolute(-8));
  brains.check(withRanges(kBf16));
}

TEST(Approximation, DoublePrecision) {
  Forms forms;
  addApproximate(
      forms, "rsqrt.approx", kF64, [](double x, double) { return 1 / std::sqrt(x); },
      relative(-51, kF64));
  for (const bool root : {false, true}) {
    forms.addJudged(Forms::code(root ? "rsqrt.approx.ftz.f64" : "rcp.approx.ftz.f64", {64, 64}),
                    [=](In in, uint64_t bits) {
                      const double x = kF64.flush(kF64.decode(in.a >> 32 << 32));
                      const double exact = kF64.flush(1 / (root ? std::sqrt(x) : x));
                      const bool close =
                          std::isfinite(exact) &&
                          std::fabs(kF64.decode(bits) - exact) < std::fabs(exact) * 0x1p-20;
                      if (bits << 32 != 0 || (std::isnan(exact) && bits != 0x7FFFFFFF00000000)) {
                        return std::string("the low word is not zero, or the NaN not canonical");
                      }
                      return close ? std::string() : judgeFloat(exact, kF64.decode(bits));
                    });
  }
  forms.check(floatInputs(kF64));
}

}  // namespace
}  // namespace anywarp::test
