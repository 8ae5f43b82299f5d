#include <cuda_fp8.h>
#include <cmath>
#include <random>

#include "instructions/forms.h"

namespace anywarp::test {
namespace {

using In = const Operands&;

constexpr std::array kIntegers = {kU8, kS8, kU16, kS16, kU32, kS32, kU64, kS64};
constexpr std::array kFloats = {kF16, kBf16, kF32, kF64};

double toWhole(double x, mpfr_rnd_t mode) {
  return kF64.compute([](auto r, auto a, auto, auto, auto m) { return mpfr_rint(r, a, m); }, {x},
                      mode);
}

/// The usual inputs, and then numbers at and next to where a narrower type's range or steps end.
Inputs conversionInputs(Format format) {
  Inputs inputs = floatInputs(format);
  std::mt19937_64 random(4);
  const auto next = [&] {
    const std::array powers = {0,   7,  8,  9,   15,  16,  31,   32,   63,  64,
                               128, -6, -9, -14, -16, -24, -126, -133, -149};
    const double step =
        std::ldexp(static_cast<int>(random() % 9) - 4, -static_cast<int>(1 + random() % 26));
    const uint64_t near = format.encode(std::ldexp(1 + step, powers[random() % powers.size()]));
    return (near + random() % 3 - 1) ^ (random() % 2 * format.sign());
  };
  for (unsigned i = 0; i < kInputCount; ++i) {
    inputs.push_back({next(), next()});
  }
  return inputs;
}

TEST(Conversion, IntegerToInteger) {
  Forms forms;
  for (const IntegerType to : kIntegers) {
    for (const IntegerType from : kIntegers) {
      // A wider register takes the result extended by its own signedness.
      forms.add(formatted("cvt.{}.{}", to.name, from.name), {64, 64},
                [=](In in) { return to(from(in.a)); });
      if (from.least() < to.least() || from.greatest() > to.greatest()) {
        forms.add(formatted("cvt.sat.{}.{}", to.name, from.name), {64, 64},
                  [=](In in) { return to.clamp(from(in.a)); });
      }
    }
  }
  for (const IntegerType to :
       {IntegerType{"u2", 2, false}, IntegerType{"s4", 4, true}, kU8, kS8, kU16, kS16}) {
    const unsigned w = to.width;
    forms.add(formatted("cvt.pack.sat.{}.s32{}", to.name, w < 16 ? ".b32" : ""),
              std::vector(w < 16 ? 4 : 3, 32U), [=](In in) {
                return kU32(in.c) << (2 * w) | fieldOf(to.clamp(kS32(in.a)), 0, w) << w |
                       fieldOf(to.clamp(kS32(in.b)), 0, w);
              });
  }
  forms.check(integerInputs());
}

TEST(Conversion, IntegerToFloat) {
  Forms forms;
  for (const Format to : kFloats) {
    for (const IntegerType from : {kS16, kU32, kS32, kU64, kS64}) {
      for (const RoundingMode mode : kRoundingModes) {
        forms.addFloat(Forms::code(formatted("cvt.{}.{}.{}", mode.name, to.name, from.name),
                                   {to.width(), from.width}),
                       to, 1, [=](In in) {
                         return to.round(static_cast<long double>(from(in.a)), mode.mode);
                       });
      }
    }
  }
  forms.addFloat("cvt.rn.sat.f32.s8 x32, a32;", kF32, 1, [](In in) { return kS8(in.a) > 0; });
  forms.check(integerInputs());
}

Wide toInteger(double x, IntegerType to, Format from, mpfr_rnd_t mode) {
  if (std::isnan(x)) {
    return from.width() == 64 || to.width == 64 ? Wide{1} << (to.width - 1) : 0;
  }
  return to.clamp(static_cast<Wide>(std::clamp(toWhole(x, mode), -0x1p70, 0x1p70)));
}

TEST(Conversion, FloatToIntegerSaturates) {
  for (const Format from : kFloats) {
    Forms forms;
    for (const IntegerType to : {kU16, kS16, kU32, kS32, kU64, kS64}) {
      for (const RoundingMode mode : kRoundingModes) {
        forms.add(formatted("cvt.{}i.{}.{}", mode.name, to.name, from.name),
                  {to.width, from.width()},
                  [=](In in) { return toInteger(from.decode(in.a), to, from, mode.mode); });
      }
    }
    if (from.width() == 32) {
      forms.add("cvt.rzi.s8.f32", {32, 32},
                [](In in) { return toInteger(kF32.decode(in.a), kS8, kF32, MPFR_RNDZ); });
      forms.add("cvt.rpi.ftz.s32.f32", {32, 32}, [](In in) {
        return toInteger(kF32.flush(kF32.decode(in.a)), kS32, kF32, MPFR_RNDU);
      });
    }
    forms.check(conversionInputs(from));
  }
}

void addFloatToFloat(Forms& forms, Format to, Format from) {
  const auto code = [&](std::string_view modifiers) {
    return Forms::code(formatted("cvt{}.{}.{}", modifiers, to.name, from.name),
                       {to.width(), from.width()});
  };
  if (to.width() > from.width()) {
    forms.addFloat(code(""), to, 1, [=](In in) { return from.decode(in.a); });
    return;
  }
  for (const RoundingMode mode : kRoundingModes) {
    if (to.fractionBits == from.fractionBits) {
      forms.addFloat(code(formatted(".{}i", mode.name)), to, 1,
                     [=](In in) { return toWhole(from.decode(in.a), mode.mode); });
    } else {
      forms.addFloat(code(formatted(".{}", mode.name)), to, 1,
                     [=](In in) { return to.round(from.decode(in.a), mode.mode); });
    }
  }
}

TEST(Conversion, FloatToFloatRoundsOnce) {
  for (const Format from : kFloats) {
    Forms forms;
    for (const Format to : kFloats) {
      addFloatToFloat(forms, to, from);
    }
    if (from.width() == 64) {
      forms.addFloat("cvt.rn.ftz.f32.f64 x32, a64;", kF32, 1,
                     [](In in) { return kF32.flush(kF32.round(kF64.decode(in.a))); });
    }
    forms.check(conversionInputs(from));
  }
}

double rectified(double x) { return x <= 0 ? 0 : x; }

double finite(Format format, double x) {
  return std::isinf(x) ? std::copysign(format.largest(), x) : x;
}

TEST(Conversion, ModifiersOfSinglePrecisionSources) {
  Forms forms;
  const auto a = [](In in) { return kF32.decode(in.a); };
  forms.addFloat("cvt.sat.f32.f32 x32, a32;", kF32, 1, [=](In in) { return saturated(a(in)); });
  forms.addFloat("cvt.rn.sat.f16.f32 x16, a32;", kF16, 1,
                 [=](In in) { return saturated(kF16.round(a(in))); });
  forms.addFloat("cvt.ftz.f64.f32 x64, a32;", kF64, 1, [=](In in) { return kF32.flush(a(in)); });
  forms.addFloat("cvt.rmi.ftz.f32.f32 x32, a32;", kF32, 1,
                 [=](In in) { return std::floor(kF32.flush(a(in))); });
  for (const Format to : {kF16, kBf16}) {
    forms.addFloat(formatted("cvt.rz.relu.{}.f32 x16, a32;", to.name), to, 1,
                   [=](In in) { return rectified(to.round(a(in), MPFR_RNDZ)); });
    forms.addJudged(formatted("cvt.rn.satfinite.{}x2.f32 x32, a32, b32;", to.name),
                    [=](In in, uint64_t bits) {
                      return judgeFloat(finite(to, to.round(a(in))), to.decode(bits >> 16)) +
                             judgeFloat(finite(to, to.round(kF32.decode(in.b))), to.decode(bits));
                    });
  }
  // A tie becomes a little more than one.
  const auto away = [=](In in) { return kTf32.round(a(in) * (1 + 0x1p-40)); };
  forms.addFloat("cvt.rna.tf32.f32 x32, a32;", kF32, 1, away);
  forms.addFloat("cvt.rna.satfinite.tf32.f32 x32, a32;", kF32, 1,
                 [=](In in) { return finite(kTf32, away(in)); });
  forms.addFloat("cvt.rn.tf32.f32 x32, a32;", kF32, 1, [=](In in) { return kTf32.round(a(in)); });
  forms.addFloat("cvt.rz.relu.tf32.f32 x32, a32;", kF32, 1,
                 [=](In in) { return rectified(kTf32.round(a(in), MPFR_RNDZ)); });
  forms.check(conversionInputs(kF32));
}

// The oracle is the host side of NVIDIA's header.
TEST(Conversion, EightBitFloats) {
  Forms forms;
  for (const auto& [name, kind] : {std::pair("e4m3", __NV_E4M3), std::pair("e5m2", __NV_E5M2)}) {
    const auto decode = [=](uint64_t code) {
      return kF16.decode(__nv_cvt_fp8_to_halfraw(code & 0xFF, kind).x);
    };
    const auto judgePair = [=](double low, double high, uint64_t bits) {
      return judgeFloat(decode(__nv_cvt_double_to_fp8(low, __NV_SATFINITE, kind)), decode(bits)) +
             judgeFloat(decode(__nv_cvt_double_to_fp8(high, __NV_SATFINITE, kind)),
                        decode(bits >> 8));
    };
    forms.addJudged(formatted("cvt.rn.satfinite.{}x2.f32 x16, a32, b32;", name),
                    [=](In in, uint64_t bits) {
                      return judgePair(kF32.decode(in.b), kF32.decode(in.a), bits);
                    });
    forms.addJudged(
        formatted("cvt.rn.satfinite.relu.{}x2.f16x2 x16, a32;", name), [=](In in, uint64_t bits) {
          return judgePair(rectified(kF16.decode(in.a)), rectified(kF16.decode(in.a >> 16)), bits);
        });
    forms.addJudged(formatted("cvt.rn.f16x2.{}x2 x32, d16;", name), [=](In in, uint64_t bits) {
      return judgeFloat(decode(in.d), kF16.decode(bits)) +
             judgeFloat(decode(in.d >> 8), kF16.decode(bits >> 16));
    });
  }
  forms.check(conversionInputs(kF32));
}

}  // namespace
}  // namespace anywarp::test
