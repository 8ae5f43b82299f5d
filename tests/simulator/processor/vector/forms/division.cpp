// The steps of an exact division. AMD's pseudocode for them contradicts itself in the direction of
// two scalings; here they are as the quotient needs them.
#include <cmath>

#include "vector/forms.h"

namespace simulator {
namespace {

template <class Float>
struct Division {
  using T = Float::Value;
  using Format = Float::Bits::Format;

  static constexpr bool kDouble = sizeof(T) == 8;
  static constexpr T kUp = kDouble ? 0x1p128 : 0x1p64;
  static constexpr T kLeast = std::numeric_limits<T>::min();

  static int field(T x) { return Format::exponentField(std::bit_cast<typename Format::Bits>(x)); }

  /// Scales x, which is one of the two. The flag says that the quotient was scaled too.
  static Flagged<T> scale(T x, T divisor, T dividend) {
    const bool hugeQuotient = field(dividend) - field(divisor) >= (kDouble ? 768 : 96);
    const bool hugeDivisor = std::abs(divisor) > 1 / kLeast;
    const bool tinyQuotient = std::abs(dividend) * kUp < std::abs(divisor) * (kLeast * kUp);
    if (dividend == 0 || divisor == 0) {
      return {std::numeric_limits<T>::quiet_NaN(), false};
    }
    if (hugeQuotient) {
      return {x == divisor ? x * kUp : x, true};
    }
    if (field(divisor) == 0) {
      return {x * kUp, false};
    }
    if (hugeDivisor) {
      return {!tinyQuotient || x == divisor ? x / kUp : x, tinyQuotient};
    }
    if (tinyQuotient) {
      return {x == dividend ? x * kUp : x, true};
    }
    return {field(dividend) <= (kDouble ? 53 : 23) ? x * kUp : x, false};
  }

  /// Undoes the quotient's scaling, and rounds only once.
  static T finish(T a, T b, T quotient, bool scaled) {
    const T sum = std::fma(a, b, quotient);
    if (!scaled || std::abs(quotient) >= 2) {
      return scaled ? sum * kUp : sum;
    }
    const T error = std::fma(a, b, quotient - sum);
    const long double nudge = error == 0 ? 0 : std::copysign(sum * 0x1p-60L, error);
    return static_cast<T>((sum + nudge) / kUp);
  }
};

template <class T>
T fixUp(T quotient, T divisor, T dividend, bool underflows) {
  const T sign = std::signbit(divisor) != std::signbit(dividend) ? -1 : 1;
  if (!std::isfinite(divisor) || !std::isfinite(dividend) || divisor == 0 || dividend == 0) {
    return dividend / divisor;
  }
  // These products round as the mode says.
  if (underflows) {
    return sign * std::numeric_limits<T>::min() * std::numeric_limits<T>::min();
  }
  if (!std::isfinite(quotient)) {
    return sign * std::numeric_limits<T>::max() * 2;
  }
  return sign * std::abs(quotient);
}

template <class Float>
void addDivision(Forms& forms, std::string_view type) {
  using T = Float::Value;
  using Steps = Division<Float>;
  forms.fillWith(type);
  forms.row<Float, Float, Float, Float>("v_div_scale_*", [](T x, T divisor, T dividend) {
    return Steps::scale(x, divisor, dividend);
  });
  forms.row<Float, Float, Float, Float, as::Flag>(
      "v_div_fmas_*", [](T a, T b, T c, uint32_t scaled) { return Steps::finish(a, b, c, scaled); },
      kKeepsSubnormals);
  forms.row<Float, Float, Float, Float>("v_div_fixup_*", [](T quotient, T divisor, T dividend) {
    const int exponent = Steps::field(dividend) - Steps::field(divisor);
    return fixUp(quotient, divisor, dividend, exponent < (Steps::kDouble ? -1075 : -150));
  });
}

}  // namespace

void addDivisionForms(Forms& forms) {
  using as::F16;
  addDivision<as::F32>(forms, "f32");
  addDivision<as::F64>(forms, "f64");
  forms.row<F16, F16, F16, F16>(
      "v_div_fixup_f16 v_div_fixup_legacy_f16",
      [](double quotient, double a, double b) { return fixUp(quotient, a, b, false); });
}

}  // namespace simulator
