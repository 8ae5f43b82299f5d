// Floating-point arithmetic, in every precision (ISA 9.7.3 to 9.7.5).
#include "compiler/ir/numeric/approximations.h"
#include "compiler/ir/numeric/formats.h"
#include "compiler/ir/operation.h"
#include "compiler/lower/families/rounding_modifier.h"
#include "compiler/lower/instruction_set.h"
#include "protocol/bulk_copy.h"

namespace anywarp::compiler::lowering {
namespace {

constexpr std::array kArithmeticTypes = {Type::F16, Type::F16x2, Type::Bf16, Type::Bf16x2,
                                         Type::F32, Type::F32x2, Type::F64};

/// What the floating-point instructions share: packed pairs, .ftz, .sat and .relu.
class Elementwise {
 public:
  Elementwise(Site& site, Type type)
      : site_(site), type_(type), element_(ptx::elementOf(type)), flushes_(site.take("ftz")) {
    if (flushes_ && element_ == Type::F64 && !site.has("approx")) {
      site.unsupported("the modifier .ftz is not supported here");
    }
  }

  Type element() const { return element_; }
  bool isHalf() const { return ptx::bitsOf(element_) == 16; }

  Rounding rounding() {
    if (isHalf()) {
      site_.take("rn");
      return Rounding::Nearest;
    }
    return takeRounding(site_);
  }

  void allowSaturation() {
    saturates_ = (element_ == Type::F16 || type_ == Type::F32) && site_.take("sat");
  }
  void allowRelu() { rectifies_ = isHalf() && site_.take("relu"); }

  /// In the mixed-precision forms, all sources but the last have a second type of 16 bits.
  void allowMixedPrecision() {
    if (type_ == Type::F32 && !flushes_ && site_.peekType()) {
      narrowSources_ = site_.type({Type::F16, Type::Bf16});
    }
  }

  /// `compute` takes one element of each source, and gives one of the result.
  void lower(size_t sourceCount, llvm::function_ref<Expr(const Exprs&)> compute) {
    llvm::SmallVector<Exprs, 2> arguments(ptx::isPacked(type_) ? 2 : 1);
    for (size_t i = 1; i <= sourceCount; ++i) {
      for (auto [list, element] : llvm::zip(arguments, readSource(i, i == sourceCount))) {
        list.push_back(flushes_ ? flushSubnormal(element, formatOf(element_)) : element);
      }
    }
    Exprs results;
    for (const Exprs& list : arguments) {
      results.push_back(finish(compute(list)));
    }
    site_.write(0, results.size() == 1 ? results[0] : join(results));
  }

  /// The same for a computation in float, whose rounding cannot disturb that to 16 bits.
  void lowerWidened(size_t sourceCount, llvm::function_ref<Expr(const Exprs&)> compute) {
    lower(sourceCount, [&](Exprs in) {
      for (Expr& each : in) {
        each = widen(each, formatOf(element_));
      }
      return narrow(compute(in), formatOf(element_));
    });
  }

 private:
  Exprs readSource(size_t index, bool isLast) {
    if (narrowSources_ && !isLast) {
      return {widen(site_.read(index, *narrowSources_), formatOf(*narrowSources_))};
    }
    return site_.readElements(index, type_);
  }

  Expr finish(Expr result) const {
    result = flushes_ ? flushSubnormal(result, formatOf(element_)) : result;
    result = saturates_ ? saturate(result, formatOf(element_)) : result;
    return rectifies_ ? rectify(result, formatOf(element_)) : result;
  }

  Site& site_;
  Type type_;
  Type element_;
  bool flushes_;
  bool saturates_ = false;
  bool rectifies_ = false;
  std::optional<Type> narrowSources_;
};

template <bool kSubtracts>
void lowerFloatAdd(Site& site) {
  Elementwise form(site, site.type(kArithmeticTypes));
  form.allowSaturation();
  form.allowMixedPrecision();
  const Rounding rounding = form.rounding();
  form.lowerWidened(
      2, [&](const Exprs& in) { return roundedAdd(in[0], kSubtracts ? -in[1] : in[1], rounding); });
}

void lowerFloatMultiply(Site& site) {
  Elementwise form(site, site.type(kArithmeticTypes));
  form.allowSaturation();
  const Rounding rounding = form.rounding();
  form.lowerWidened(2, [&](const Exprs& in) { return roundedMultiply(in[0], in[1], rounding); });
}

/// The product of two halves is exact as a float, and that of two .bf16 as a double.
Expr halfFma(const Exprs& operands, Type type) {
  return callOperation(formatted("fma.rn.{}", ptx::nameOf(type)), operands, [&](Exprs in) {
    for (Expr& each : in) {
      each = widen(each, formatOf(type)).converted(type == Type::F16 ? 32 : 64);
    }
    return narrow(addToOdd(in[0] * in[1], in[2]), formatOf(type));
  });
}

void lowerFma(Site& site) {
  Elementwise form(site, site.type(kArithmeticTypes));
  form.allowSaturation();
  form.allowRelu();
  form.allowMixedPrecision();
  const Rounding rounding = form.rounding();
  const bool zeroesFill = form.isHalf() && site.take("oob");
  form.lower(3, [&](const Exprs& in) {
    if (!form.isHalf()) {
      return roundedFma(in[0], in[1], in[2], rounding);
    }
    Expr result = halfFma(in, form.element());
    for (size_t i = 0; zeroesFill && i < in.size(); ++i) {
      result = select(in[i].bits() == kOutOfBoundsNan, 0, result);
    }
    return result;
  });
}

/// Lowers the .approx form of this opcode.
void lowerApproximate(Site& site, Elementwise& form, size_t sourceCount,
                      llvm::function_ref<Expr(const Exprs&)> compute) {
  site.expect("approx");
  form.lowerWidened(sourceCount, [&](const Exprs& in) {
    return callOperation(formatted("{}.approx.f{}", site.instruction().opcode, in[0].width()), in,
                         compute);
  });
}

/// rcp.approx.ftz.f64 and rsqrt.approx.ftz.f64 see, and give, only the upper 32 bits.
void lowerCoarse(Site& site, Elementwise& form, Expr (*compute)(Expr)) {
  constexpr uint64_t kUpper = 0xFFFFFFFF00000000;
  site.expect("approx");
  form.lower(1, [&](const Exprs& in) {
    const Expr result = compute((in[0].bits() & kUpper).asFloat());
    return (canonicalNanIf(isNan(result), result).bits() & kUpper).asFloat();
  });
}

void lowerDivide(Site& site) {
  Elementwise form(site, site.type({Type::F32, Type::F64}));
  const bool isSingle = form.element() == Type::F32;
  if (isSingle && site.has("approx")) {
    // It is a * (1 / b), where the reciprocal of a huge number is 0.
    lowerApproximate(site, form, 2, [](const Exprs& in) {
      const Expr infinity = copySign(std::numeric_limits<double>::infinity(), in[1]);
      return in[0] / select(magnitude(in[1]) > 0x1p126, infinity, in[1]);
    });
    return;
  }
  const Rounding rounding = isSingle && site.take("full") ? Rounding::Nearest : form.rounding();
  form.lower(2, [&](const Exprs& in) { return roundedDivide(in[0], in[1], rounding); });
}

Expr reciprocal(Expr x) { return 1 / x; }
Expr reciprocalRoot(Expr x) { return 1 / squareRoot(x); }

void lowerReciprocal(Site& site) {
  Elementwise form(site, site.type({Type::F32, Type::F64}));
  if (!site.has("approx")) {
    const Rounding rounding = form.rounding();
    form.lower(1, [&](const Exprs& in) { return roundedDivide(in[0].like(1), in[0], rounding); });
  } else if (form.element() == Type::F64) {
    lowerCoarse(site, form, reciprocal);
  } else {
    lowerApproximate(site, form, 1, [](const Exprs& in) { return reciprocal(in[0]); });
  }
}

void lowerSquareRoot(Site& site) {
  Elementwise form(site, site.type({Type::F32, Type::F64}));
  if (form.element() == Type::F32 && site.has("approx")) {
    lowerApproximate(site, form, 1, [](const Exprs& in) { return squareRoot(in[0]); });
    return;
  }
  const Rounding rounding = form.rounding();
  form.lower(1, [&](const Exprs& in) { return roundedSquareRoot(in[0], rounding); });
}

void lowerReciprocalRoot(Site& site) {
  Elementwise form(site, site.type({Type::F32, Type::F64}));
  if (form.element() == Type::F64 && site.has("ftz")) {
    lowerCoarse(site, form, reciprocalRoot);
  } else {
    lowerApproximate(site, form, 1, [](const Exprs& in) { return reciprocalRoot(in[0]); });
  }
}

template <Expr (*kFunction)(Expr), bool kHasHalfForms = false>
void lowerTranscendental(Site& site) {
  Elementwise form(
      site, kHasHalfForms ? site.type({Type::F32, Type::F16, Type::F16x2, Type::Bf16, Type::Bf16x2})
                          : site.type({Type::F32}));
  lowerApproximate(site, form, 1, [](const Exprs& in) { return kFunction(in[0]); });
}

void lowerPowerOfTwo(Site& site) {
  if (site.peekType() != Type::F32 || !site.take("ftz")) {
    lowerTranscendental<approximateExp2, true>(site);
    return;
  }
  site.expect("approx");
  site.write(0, callOperation("ex2.approx.ftz.f32", {site.read(1, site.type({Type::F32}))},
                              [](const Exprs& in) { return approximateFlushedExp2(in[0]); }));
}

void lowerFloatAbsolute(Site& site) {
  Elementwise(site, site.type(kArithmeticTypes)).lower(1, [](const Exprs& in) {
    return in[0].isFloat() ? magnitude(in[0]) : in[0] & 0x7FFF;
  });
}

void lowerFloatNegate(Site& site) {
  Elementwise(site, site.type(kArithmeticTypes)).lower(1, [](const Exprs& in) {
    return in[0].isFloat() ? -in[0] : in[0] ^ 0x8000;
  });
}

void lowerCopySign(Site& site) {
  const Type type = site.type({Type::F32, Type::F64});
  const Expr sign = site.read(1, type);
  site.write(0, copySign(site.read(2, type), sign));
}

template <llvm::Intrinsic::ID kChoose>
void lowerExtremum(Site& site) {
  Elementwise form(site, site.type(kArithmeticTypes));
  const size_t sourceCount = form.element() == Type::F32 && site.operandCount() == 4 ? 3 : 2;
  const bool propagatesNan = site.take("NaN");
  const bool ofMagnitudes = site.take("abs");
  const bool xorsSigns = ofMagnitudes && sourceCount == 2 && site.take("xorsign");
  form.lowerWidened(sourceCount, [&](const Exprs& in) {
    Expr result = ofMagnitudes ? magnitude(in[0]) : in[0];
    Expr anyNan = isNan(in[0]);
    for (const Expr next : llvm::drop_begin(in)) {
      result = apply(kChoose, result, ofMagnitudes ? magnitude(next) : next);
      anyNan = anyNan | isNan(next);
    }
    if (xorsSigns) {
      result = copySign(result, (in[0].bits() ^ in[1].bits()).asFloat());
    }
    return propagatesNan ? canonicalNanIf(anyNan, result) : result;
  });
}

Expr isSubnormal(Expr x) {
  const double least =
      x.width() == 32 ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
  const Expr small = magnitude(x) < least;
  return small & (x != 0);
}

constexpr std::array kFloatClasses = std::to_array<Choice<Expr (*)(Expr)>>({
    {"finite", isFinite},
    {"infinite", [](Expr x) { return magnitude(x) == std::numeric_limits<double>::infinity(); }},
    {"number", [](Expr x) { return ~isNan(x); }},
    {"notanumber", isNan},
    {"normal", [](Expr x) { return isFinite(x) & ~isSubnormal(x); }},  // zero is normal here
    {"subnormal", isSubnormal},
});

void lowerTestClass(Site& site) {
  const auto test = site.expectRow(kFloatClasses, "a property to test").value;
  site.write(0, test(site.read(1, site.type({Type::F32, Type::F64}))));
}

constexpr InstructionForm floating(std::string_view opcode, void (*lower)(Site&)) {
  return {opcode, lower, Guarding::Select, Domain::Float};
}

constexpr std::array kFloatForms = {
    floating("add", lowerFloatAdd<false>),
    floating("sub", lowerFloatAdd<true>),
    floating("mul", lowerFloatMultiply),
    floating("fma", lowerFma),
    floating("mad", lowerFma),
    floating("div", lowerDivide),
    floating("rcp", lowerReciprocal),
    floating("sqrt", lowerSquareRoot),
    floating("rsqrt", lowerReciprocalRoot),
    floating("sin", lowerTranscendental<approximateSine>),
    floating("cos", lowerTranscendental<approximateCosine>),
    floating("lg2", lowerTranscendental<approximateLog2>),
    floating("ex2", lowerPowerOfTwo),
    floating("tanh", lowerTranscendental<approximateTanh, true>),
    floating("abs", lowerFloatAbsolute),
    floating("neg", lowerFloatNegate),
    floating("copysign", lowerCopySign),
    floating("min", lowerExtremum<llvm::Intrinsic::minimumnum>),
    floating("max", lowerExtremum<llvm::Intrinsic::maximumnum>),
    floating("testp", lowerTestClass),
};

}  // namespace

Family floatInstructions() { return kFloatForms; }

}  // namespace anywarp::compiler::lowering
