// The approximate functions, about as inexact as AMD's manuals allow: within 1 ULP for floats, and
// within 2^29 for doubles. An exact result stays exact, and one input always gives one result.
#include <cmath>
#include <numbers>

#include "machine/random.h"
#include "vector/forms.h"

namespace simulator {
namespace {

/// Either float beside the exact value.
float eitherNeighbour(double exact) {
  const auto nearest = static_cast<float>(exact);
  if (!std::isnormal(nearest) || (scramble(std::bit_cast<uint64_t>(exact)) & 1) == 0) {
    return nearest;
  }
  const double rounded = std::abs(nearest);
  const int step = (std::abs(exact) > rounded ? 1 : 0) - (std::abs(exact) < rounded ? 1 : 0);
  return std::bit_cast<float>(std::bit_cast<uint32_t>(nearest) + step);
}

/// Replaces the last 29 bits, unless they are all zero.
double withNoise(double exact) {
  constexpr uint64_t kNoise = lowBits(29);
  const auto bits = std::bit_cast<uint64_t>(exact);
  if (!std::isnormal(exact) || (bits & kNoise) == 0) {
    return exact;
  }
  return std::bit_cast<double>(bits ^ (scramble(bits) & kNoise));
}

/// Newton's steps cannot mend the reciprocal of such a number, so LLVM's division, which is exact
/// on a card, shows that a card rounds it to the nearest.
template <class Format, class T>
bool isAllOnes(T x) {
  return ((std::bit_cast<typename Format::Bits>(x) + 1) & (Format::kLeastNormal - 1)) == 0;
}

/// Of an angle in turns, with exact zeros.
double sineOfTurns(double turns) {
  const double reduced = turns - std::nearbyint(turns);
  const double folded = std::abs(reduced) > 0.25 ? std::copysign(0.5, reduced) - reduced : reduced;
  return turns == 0 ? turns : std::sin(2 * std::numbers::pi * folded);
}

double cosineOfTurns(double turns) {
  return sineOfTurns(0.25 - std::abs(turns - std::nearbyint(turns)));
}

template <class Exact>
void addApproximation(Forms& forms, std::string_view name, Exact exact, uint16_t traits) {
  using namespace as;
  forms.fillWith(name);
  forms.row<F16, F16>("v_*_f16 v_s_*_f16", exact, kNearest);
  forms.row<F32, F32>(
      "v_*_f32 v_s_*_f32", [](float a) { return eitherNeighbour(Exact{}(a)); }, traits | kNearest);
}

}  // namespace

void addApproximateForms(Forms& forms) {
  using namespace as;
  forms.row<F16, F16>("v_rcp_f16 v_s_rcp_f16", [](double a) { return 1 / a; }, kNearest);
  forms.row<F32, F32>(
      "v_rcp_f32 v_rcp_iflag_f32 v_s_rcp_f32",
      [](float a) { return isAllOnes<Binary32>(a) ? 1 / a : eitherNeighbour(1.0 / a); },
      kFlushes | kNearest);
  addApproximation(forms, "sqrt", [](double a) { return std::sqrt(a); }, kFlushes);
  addApproximation(forms, "rsq", [](double a) { return 1 / std::sqrt(a); }, kFlushes);
  addApproximation(forms, "exp", [](double a) { return std::exp2(a); }, kFlushes);
  addApproximation(forms, "log", [](double a) { return std::log2(a); }, kFlushes);
  addApproximation(forms, "sin", [](double a) { return sineOfTurns(a); }, 0);
  addApproximation(forms, "cos", [](double a) { return cosineOfTurns(a); }, 0);

  forms.row<F64, F64>(
      "v_rcp_f64", [](double a) { return isAllOnes<Binary64>(a) ? 1 / a : withNoise(1 / a); },
      kNearest);
  forms.row<F64, F64>("v_sqrt_f64", [](double a) { return withNoise(std::sqrt(a)); }, kNearest);
  forms.row<F64, F64>("v_rsq_f64", [](double a) { return withNoise(1 / std::sqrt(a)); }, kNearest);
}

}  // namespace simulator
