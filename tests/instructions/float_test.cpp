#include <bit>
#include <cmath>

#include "instructions/forms.h"

namespace anywarp::test {
namespace {

using In = const Operands&;

struct Arithmetic {
  const char* opcode;
  unsigned operands;
  RealFunction function;
};

const Arithmetic kAdd{"add", 2,
                      [](auto r, auto x, auto y, auto, auto m) { return mpfr_add(r, x, y, m); }};
const Arithmetic kSub{"sub", 2,
                      [](auto r, auto x, auto y, auto, auto m) { return mpfr_sub(r, x, y, m); }};
const Arithmetic kMul{"mul", 2,
                      [](auto r, auto x, auto y, auto, auto m) { return mpfr_mul(r, x, y, m); }};
const Arithmetic kDiv{"div", 2,
                      [](auto r, auto x, auto y, auto, auto m) { return mpfr_div(r, x, y, m); }};
const Arithmetic kFma{"fma", 3, mpfr_fma};
const Arithmetic kMad{"mad", 3, mpfr_fma};
const Arithmetic kRcp{"rcp", 1,
                      [](auto r, auto x, auto, auto, auto m) { return mpfr_ui_div(r, 1, x, m); }};
const Arithmetic kSqrt{"sqrt", 1,
                       [](auto r, auto x, auto, auto, auto m) { return mpfr_sqrt(r, x, m); }};

using Oracle = std::function<double(double, double, double)>;

/// Applies the .ftz, .sat and .relu that `name` has.
void addForm(Forms& forms, const std::string& name, Format format, unsigned count,
             unsigned operands, const Oracle& oracle) {
  const auto has = [&](const char* modifier) { return name.find(modifier) != std::string::npos; };
  const auto flush = [format, flushes = has(".ftz")](double x) {
    return flushes ? format.flush(x) : x;
  };
  const std::string code =
      Forms::code(formatted("{}.{}{}", name, format.name, count == 2 ? "x2" : ""),
                  std::vector(operands + 1, count * format.width()));
  forms.addFloat(
      code, format, count, [=, saturates = has(".sat"), rectifies = has(".relu")](In in) {
        const double result = flush(oracle(flush(format.decode(in.a)), flush(format.decode(in.b)),
                                           flush(format.decode(in.c))));
        if (saturates) {
          return saturated(result);
        }
        return rectifies && result <= 0 ? 0 : result;
      });
}

void addRounded(Forms& forms, const Arithmetic& arithmetic, RoundingMode mode,
                std::string_view modifiers, Format format, unsigned count = 1) {
  addForm(forms, formatted("{}.{}{}", arithmetic.opcode, mode.name, modifiers), format, count,
          arithmetic.operands, [=](double x, double y, double z) {
            return format.compute(arithmetic.function, {x, y, z}, mode.mode);
          });
}

// All modes stand in one kernel, on equal operands, where an optimizer might confuse them.
TEST(Float, EveryRoundingMode) {
  for (const Format format : {kF32, kF64}) {
    Forms forms;
    for (const Arithmetic& arithmetic : {kAdd, kSub, kMul, kFma, kMad, kDiv, kRcp, kSqrt}) {
      for (const RoundingMode mode : kRoundingModes) {
        addRounded(forms, arithmetic, mode, "", format);
      }
    }
    forms.check(floatInputs(format));
  }
}

TEST(Float, FlushingAndSaturation) {
  Forms forms;
  for (const RoundingMode mode : {kRoundingModes[0], kRoundingModes[3]}) {
    for (const Arithmetic& arithmetic : {kAdd, kSub, kMul, kFma, kDiv, kRcp, kSqrt}) {
      addRounded(forms, arithmetic, mode, ".ftz", kF32);
    }
    for (const Arithmetic& arithmetic : {kAdd, kMul, kFma}) {
      addRounded(forms, arithmetic, mode, ".sat", kF32);
      addRounded(forms, arithmetic, mode, ".ftz.sat", kF32);
      addRounded(forms, arithmetic, mode, "", kF32, 2);
    }
  }
  forms.check(floatInputs(kF32), "sm_100");
}

// With no instruction that needs subnormals, the processor does most of the flushing.
TEST(Float, AKernelThatOnlyFlushes) {
  Forms forms;
  for (const Arithmetic& arithmetic : {kAdd, kSub, kMul, kFma, kDiv, kRcp, kSqrt}) {
    addRounded(forms, arithmetic, kRoundingModes[0], ".ftz", kF32);
  }
  const auto a = [](In in) { return kF32.flush(kF32.decode(in.a)); };
  forms.addFloat("mul.ftz.f32 x32, a32, 1.0;", kF32, 1, a);
  forms.addFloat("max.ftz.f32 x32, a32, a32;", kF32, 1, a);
  forms.addFloat("cvt.f32.f16 t32, a16; mul.ftz.f32 x32, t32, 2.0;", kF32, 1,
                 [](In in) { return 2 * kF16.decode(in.a); });
  forms.add("setp.eq.ftz.f32 px, a32, 0.0;", 1, [=](In in) { return a(in) == 0; });
  forms.addFloat("neg.f32 x32, a32;", kF32, 1, [](In in) { return -kF32.decode(in.a); });
  Inputs inputs = floatInputs(kF32);
  // Whether a result just below the least normal number is flushed before rounding is left open.
  for (Operands& in : inputs) {
    const double product = kF32.decode(in.a) * kF32.decode(in.b);
    for (const double exact : {product, product + kF32.decode(in.c)}) {
      in.a = std::fabs(exact) < 0x1p-126 && std::fabs(exact) >= 0x1.fffffep-127 ? 0 : in.a;
    }
  }
  forms.check(inputs);
}

// The compiler drops flushes that it can prove useless.
TEST(Float, FlushesThatMatterSurviveInChains) {
  Forms forms;
  const auto a = [](In in) { return kF32.flush(kF32.decode(in.a)); };
  const auto b = [](In in) { return kF32.flush(kF32.decode(in.b)); };
  forms.addFloat("abs.ftz.f32 t32, a32; selp.b32 t32, t32, b32, pd; neg.ftz.f32 x32, t32;", kF32, 1,
                 [=](In in) { return in.d % 2 == 1 ? -std::fabs(a(in)) : -b(in); });
  forms.addFloat("abs.ftz.f32 t32, a32; selp.b32 t32, t32, 1, pd; neg.ftz.f32 x32, t32;", kF32, 1,
                 [=](In in) { return in.d % 2 == 1 ? -std::fabs(a(in)) : -0.0; });
  forms.addFloat("neg.ftz.f32 t32, a32; cvt.rn.f16.f32 t16, t32; neg.ftz.f32 x32, t32;", kF32, 1,
                 a);
  forms.addFloat("neg.ftz.f32 t32, a32; cvt.rp.f16.f32 x16, t32;", kF16, 1,
                 [=](In in) { return kF16.round(-a(in), MPFR_RNDU); });
  forms.addFloat(R"({ mov.b32 t32, 0f3F800000; mov.b16 t16, 0;
                    again: neg.ftz.f32 x32, t32; mov.b32 t32, b32;
                           add.u16 t16, t16, 1; setp.lt.u16 pt, t16, 2; @pt bra again; })",
                 kF32, 1, [=](In in) { return -b(in); });
  forms.check(floatInputs(kF32));
}

// The compiler shortens these where it can prove that the addend outweighs the product.
TEST(Float, DirectedFmaOfASaturatedNumber) {
  Forms forms;
  for (const RoundingMode mode : kRoundingModes) {
    for (const auto [b, c] :
         {std::pair(252.0F, 12582913.0F), std::pair(-0.3F, 1.0F), std::pair(0.5F, -1.0F),
          std::pair(-3.0F, 1.0F), std::pair(0.0F, 0.0F)}) {
      forms.addFloat(formatted("cvt.sat.f32.f32 t32, a32; fma.{}.f32 x32, t32, 0f{:08X}, 0f{:08X};",
                               mode.name, std::bit_cast<uint32_t>(b), std::bit_cast<uint32_t>(c)),
                     kF32, 1, [=](In in) {
                       return kF32.compute(mpfr_fma, {saturated(kF32.decode(in.a)), b, c},
                                           mode.mode);
                     });
    }
  }
  forms.check(floatInputs(kF32));
}

TEST(Float, HalfPrecision) {
  for (const Format format : {kF16, kBf16}) {
    Forms forms;
    for (const unsigned count : {1, 2}) {
      for (const Arithmetic& arithmetic : {kAdd, kSub, kMul, kFma}) {
        addRounded(forms, arithmetic, kRoundingModes[0], "", format, count);
        if (format.exponentBits == kF16.exponentBits) {
          addRounded(forms, arithmetic, kRoundingModes[0], count == 1 ? ".ftz" : ".sat", format,
                     count);
        }
      }
      addRounded(forms, kFma, kRoundingModes[0], ".relu", format, count);
    }
    forms.check(floatInputs(format));
  }
}

TEST(Float, MixedPrecision) {
  Forms forms;
  for (const Format narrow : {kF16, kBf16}) {
    forms.addFloat(formatted("sub.rm.f32.{} x32, a16, c32;", narrow.name), kF32, 1, [=](In in) {
      return kF32.compute(kSub.function, {narrow.decode(in.a), kF32.decode(in.c)}, MPFR_RNDD);
    });
    forms.addFloat(
        formatted("fma.rn.f32.{} x32, a16, b16, c32;", narrow.name), kF32, 1, [=](In in) {
          return kF32.compute(
              mpfr_fma, {narrow.decode(in.a), narrow.decode(in.b), kF32.decode(in.c)}, MPFR_RNDN);
        });
  }
  forms.check(floatInputs(kF32), "sm_100");
}

TEST(Float, RoundedProductAndSumAreNotFused) {
  for (const Format format : {kF16, kF32, kF64}) {
    Forms forms;
    forms.addFloat(
        formatted("mul.rn.{0} t{1}, a{1}, b{1}; add.rn.{0} x{1}, t{1}, c{1};", format.name,
                  format.width()),
        format, 1, [=](In in) {
          const double product =
              format.compute(kMul.function, {format.decode(in.a), format.decode(in.b)}, MPFR_RNDN);
          return format.compute(kAdd.function, {product, format.decode(in.c)}, MPFR_RNDN);
        });
    forms.check(floatInputs(format));
  }
}

double least(double x, double y) {
  return std::isnan(x) || y < x || (y == x && std::signbit(y)) ? y : x;
}

double greatest(double x, double y) { return -least(-x, -y); }

void addExtrema(Forms& forms, Format format, unsigned count) {
  for (const auto& [opcode, choose] : {std::pair("min", least), std::pair("max", greatest)}) {
    const std::string name = opcode;
    addForm(forms, name, format, count, 2,
            [=](double x, double y, double) { return choose(x, y); });
    if (format.width() == 64) {
      continue;
    }
    addForm(forms, name + ".NaN", format, count, 2, [=](double x, double y, double) {
      return std::isunordered(x, y) ? NAN : choose(x, y);
    });
    addForm(forms, name + ".xorsign.abs", format, count, 2, [=](double x, double y, double) {
      return std::copysign(choose(std::fabs(x), std::fabs(y)),
                           std::signbit(x) != std::signbit(y) ? -1 : 1);
    });
    if (format.width() == 32) {
      addForm(forms, name + ".ftz.abs", format, 1, 3, [=](double x, double y, double z) {
        return choose(choose(std::fabs(x), std::fabs(y)), std::fabs(z));
      });
    }
  }
}

TEST(Float, SignsAndExtrema) {
  for (const Format format : {kF16, kBf16, kF32, kF64}) {
    Forms forms;
    for (unsigned count = 1; count <= (format.width() == 16 ? 2U : 1U); ++count) {
      addForm(forms, "abs", format, count, 1,
              [](double x, double, double) { return std::fabs(x); });
      addForm(forms, format.width() == 32 ? "neg.ftz" : "neg", format, count, 1,
              [](double x, double, double) { return -x; });
      addExtrema(forms, format, count);
    }
    if (format.width() > 16) {
      addForm(forms, "copysign", format, 1, 2,
              [](double x, double y, double) { return std::copysign(y, x); });
    }
    forms.check(floatInputs(format), "sm_100");
  }
}

TEST(Float, Classification) {
  for (const Format format : {kF32, kF64}) {
    Forms forms;
    const auto add = [&](const char* property, auto test) {
      forms.add(formatted("testp.{}.{}", property, format.name), {1, format.width()},
                [=](In in) { return test(format.decode(in.a)); });
    };
    add("finite", [](double x) { return std::isfinite(x); });
    add("infinite", [](double x) { return std::isinf(x); });
    add("number", [](double x) { return !std::isnan(x); });
    add("notanumber", [](double x) { return std::isnan(x); });
    add("normal", [=](double x) { return std::isfinite(x) && format.flush(x) == x; });
    add("subnormal", [=](double x) { return std::isfinite(x) && format.flush(x) != x; });
    forms.check(floatInputs(format));
  }
}

}  // namespace
}  // namespace anywarp::test
