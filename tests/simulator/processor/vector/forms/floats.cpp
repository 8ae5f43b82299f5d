// The exact arithmetic of floats, for the vector unit and for gfx12's scalar one.
#include <cmath>
#include <functional>

#include "vector/forms.h"

namespace simulator {
namespace {

template <class T>
void addRounded(Forms& forms) {
  using V = T::Value;
  using Exponent = std::conditional_t<T::kType == Type::F16, as::I16, as::I32>;
  using Format = T::Bits::Format;
  forms.row<T, T, T>("v_add_* s_add_*", std::plus());
  forms.row<T, T, T>("v_mul_* s_mul_*", std::multiplies());
  forms.row<T, T, T>("v_sub_* s_sub_*", std::minus());
  forms.row<T, T, T>("v_subrev_*", [](V a, V b) { return b - a; });
  forms.row<T, T, T, T>("v_fma_* v_fmac_* v_fmaak_* v_fmamk_* s_fmac_* s_fmaak_* s_fmamk_*",
                        [](V a, V b, V c) { return std::fma(a, b, c); });
  forms.like("v_add_*", "v_pk_add_*", kPacked);
  forms.like("v_mul_*", "v_pk_mul_*", kPacked);
  forms.like("v_fma_*", "v_pk_fma_* v_pk_fmac_*", kPacked);

  forms.row<T, T>("v_trunc_* s_trunc_*", [](V a) { return std::trunc(a); });
  forms.row<T, T>("v_floor_* s_floor_*", [](V a) { return std::floor(a); });
  forms.row<T, T>("v_ceil_* s_ceil_*", [](V a) { return std::ceil(a); });
  forms.row<T, T>("v_rndne_* s_rndne_*", [](V a) { return std::nearbyint(a); }, kNearest);
  forms.row<T, T>("v_fract_*", [](V a) {
    constexpr V kBelowOne = 1 - V{0.5} / Format::kLeastNormal;
    return std::min(a - std::floor(a), kBelowOne);
  });
  // The product is exact in the wider type, so it rounds once and in the mode's direction.
  forms.row<T, T, Exponent>("v_ldexp_*", [](V a, int32_t n) -> V {
    if constexpr (T::kType == Type::F64) {
      return std::ldexp(static_cast<long double>(a), std::clamp(n, -4000, 4000));
    } else {
      constexpr int32_t kMost = T::kType == Type::F16 ? 60 : 400;
      const uint64_t field = 1023 + std::clamp(n, -kMost, kMost);
      return a * std::bit_cast<double>(field << Binary64::kFraction);
    }
  });
  forms.row<T, T>("v_frexp_mant_*", [](V a) {
    int exponent = 0;
    return std::frexp(a, &exponent);
  });
  forms.row<Exponent, T>(T::kType == Type::F16 ? "v_frexp_exp_i16_*" : "v_frexp_exp_i32_*",
                         [](V a) {
                           int exponent = 0;
                           std::frexp(a, &exponent);
                           return std::isfinite(a) ? exponent : 0;
                         });
}

/// What an extreme does with a NaN.
enum class Nans : uint8_t {
  Signalling,  // before gfx12: in IEEE mode a signalling one wins, and otherwise the number does
  Lose,
  Win,
};

template <class Format, Nans kNans, bool Greater>
Format::Bits pick(typename Format::Bits a, typename Format::Bits b, uint32_t modes) {
  const auto wins = [&](auto x) {
    return kNans == Nans::Win
               ? Format::isNan(x)
               : kNans == Nans::Signalling && (modes & mode::kIeee) != 0 && Format::isSignalling(x);
  };
  if (wins(a) || wins(b)) {
    return (wins(a) ? a : b) | Format::kQuiet;
  }
  return Format::template pickNumber<Greater>(a, b);
}

struct ExtremeNames {
  std::string least;
  std::string most;
  std::string suffix;
};

template <class Float, Nans kNans>
void addFloatExtremes(Forms& forms, const ExtremeNames& names) {
  using T = Float::Bits;
  using V = T::Value;
  using as::Mode;
  static constexpr auto kMin = pick<typename T::Format, kNans, false>;
  static constexpr auto kMax = pick<typename T::Format, kNans, true>;
  const auto& [least, most, suffix] = names;
  forms.row<T, T, T, Mode>("v_" + least + suffix + " s_" + least + suffix,
                           [](V a, V b, uint32_t m) { return kMin(a, b, m); });
  forms.row<T, T, T, Mode>("v_" + most + suffix + " s_" + most + suffix,
                           [](V a, V b, uint32_t m) { return kMax(a, b, m); });
  if constexpr (T::kType != Type::F64) {
    forms.like("v_" + least + suffix, "v_pk_" + least + suffix, kPacked);
    forms.like("v_" + most + suffix, "v_pk_" + most + suffix, kPacked);
    // The parameter's bits say which of the two steps is a maximum.
    const auto twoSteps = [](V a, V b, V c, uint32_t m, uint32_t steps) {
      const V first = (steps & 1) != 0 ? kMax(a, b, m) : kMin(a, b, m);
      return (steps & 2) != 0 ? kMax(first, c, m) : kMin(first, c, m);
    };
    uint32_t steps = 0;
    for (const std::string& name : {least + "3", most + least, least + most, most + "3"}) {
      forms.row<T, T, T, T, Mode, as::Parameter>(std::string("v_").append(name) + suffix, twoSteps)
          .parameter = steps++;
    }
  }
  if constexpr (T::kType != Type::F64 && kNans != Nans::Win) {
    forms.row<T, T, T, T, Mode>("v_med3" + suffix, [](V a, V b, V c, uint32_t m) {
      using Format = T::Format;
      if (Format::isNan(a) || Format::isNan(b) || Format::isNan(c)) {
        return kMin(kMin(a, b, m), c, m);
      }
      return kMax(kMin(a, b, m), kMin(kMax(a, b, m), c, m), m);
    });
  }
}

template <class T>
void addFloatType(Forms& forms, std::string_view type) {
  forms.fillWith(type);
  addRounded<T>(forms);
  addFloatExtremes<T, Nans::Signalling>(forms, {"min", "max", "_*"});
  addFloatExtremes<T, Nans::Lose>(forms, {"min", "max", "_num_*"});
  addFloatExtremes<T, Nans::Win>(forms, {"minimum", "maximum", "_*"});
}

float flushed(float x) { return std::bit_cast<float>(Binary32::flush(std::bit_cast<uint32_t>(x))); }

/// Zero times anything is zero.
float legacyProduct(float a, float b) { return a == 0 || b == 0 ? 0 : a * b; }

}  // namespace

void addFloatForms(Forms& forms) {
  using namespace as;
  addFloatType<F16>(forms, "f16");
  addFloatType<F32>(forms, "f32");
  addFloatType<F64>(forms, "f64");

  // These round twice.
  forms.row<F32, F32, F32, F32>(
      "v_mad_f32 v_mac_f32 v_madak_f32 v_madmk_f32",
      [](float a, float b, float c) { return flushed(a * b) + c; }, kFlushes);
  forms.row<F16, F16, F16, F16>(
      "v_mad_f16 v_mac_f16 v_madak_f16 v_madmk_f16 v_mad_legacy_f16",
      [](double a, double b, double c) {
        return fromHalf(Binary16::flush(toHalf(static_cast<float>(a * b)))) + c;
      },
      kFlushes);
  forms.like("v_fma_f16", "v_fma_legacy_f16", 0);

  forms.row<F32, F32, F32>("v_mul_legacy_f32 v_mul_dx9_zero_f32",
                           [](float a, float b) { return legacyProduct(a, b); });
  forms.row<F32, F32, F32, F32>(
      "v_mad_legacy_f32",
      [](float a, float b, float c) { return flushed(legacyProduct(a, b)) + c; }, kFlushes);
  forms.row<F32, F32, F32, F32>(
      "v_fma_legacy_f32 v_fmac_legacy_f32 v_fma_dx9_zero_f32 v_fmac_dx9_zero_f32",
      [](float a, float b, float c) { return a == 0 || b == 0 ? c : std::fma(a, b, c); });

  forms.like("v_fma_f32", "v_fma_mix_f32", kMixed);
  forms.row<F16, F32, F32, F32>(
      "v_fma_mixlo_f16", [](float a, float b, float c) { return std::fma(a, b, c); }, kMixed);
  forms.like("v_fma_mixlo_f16", "v_fma_mixhi_f16", kHighResult);
}

}  // namespace simulator
