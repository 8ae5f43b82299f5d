// cvt and cvt.pack (ISA 9.7.9.21 and 9.7.9.22).
#include "compiler/ir/numeric/formats.h"
#include "compiler/ir/numeric/integer_range.h"
#include "compiler/ir/operation.h"
#include "compiler/lower/families/rounding_modifier.h"
#include "compiler/lower/instruction_set.h"

namespace anywarp::compiler::lowering {
namespace {

constexpr std::array kConvertedTypes = {
    Type::U8,   Type::U16,   Type::U32,    Type::U64,    Type::S8,    Type::S16,
    Type::S32,  Type::S64,   Type::F16,    Type::Bf16,   Type::F32,   Type::F64,
    Type::Tf32, Type::F16x2, Type::Bf16x2, Type::E4m3x2, Type::E5m2x2};

constexpr std::array kIntegerRoundings = std::to_array<Choice<llvm::Intrinsic::ID>>({
    {"rni", llvm::Intrinsic::roundeven},
    {"rzi", llvm::Intrinsic::trunc},
    {"rmi", llvm::Intrinsic::floor},
    {"rpi", llvm::Intrinsic::ceil},
});

IntegerRange rangeOf(Type type) { return {ptx::bitsOf(type), ptx::isSigned(type)}; }

Expr integerToInteger(Site& site, Type to, Type from) {
  Expr value = site.read(1, from);
  if (site.take("sat")) {
    value = rangeOf(to).clamp(value, ptx::isSigned(from));
  }
  return value.resized(ptx::bitsOf(to), ptx::isSigned(from));
}

/// Out of range, the result saturates. `whole` need not be an integer if it is to be truncated.
Expr toInteger(Expr whole, IntegerRange range) {
  const unsigned precision = whole.type()->getFPMantissaWidth();
  const unsigned lostBits =
      std::max<int>(0, llvm::bit_width(range.greatest()) - static_cast<int>(precision));
  const auto low = static_cast<double>(range.least());
  const auto high = static_cast<double>(range.greatest() >> lostBits << lostBits);
  const Expr raised = select(whole > low, whole, low);
  const Expr bounded = select(raised < high, raised, high);
  // Processors convert to a signed integer of 32 bits best.
  const bool asSigned = range.isSigned || range.width < 32;
  llvm::IRBuilderBase& builder = whole.builder();
  const Expr converted = whole.with(
      builder.CreateCast(asSigned ? llvm::Instruction::FPToSI : llvm::Instruction::FPToUI,
                         bounded.get(), builder.getIntNTy(std::max(range.width, 32U))));
  return (lostBits > 0 ? select(whole > high, range.greatest(), converted) : converted)
      .resized(range.width);
}

Expr floatToInteger(Site& site, Type to, Type from) {
  Expr value = widen(site.read(1, from), formatOf(from));
  const llvm::Intrinsic::ID rounding =
      site.expectRow(kIntegerRoundings, ".rni, .rzi, .rmi or .rpi").value;
  site.take("sat");
  // Only rounding up or down can tell a subnormal from zero.
  if (from == Type::F32 && site.take("ftz") && (site.has("rmi") || site.has("rpi"))) {
    value = flushSubnormal(value, formatOf(from));
  }
  const auto truncated = [&](const Exprs& in) {
    const Expr result = toInteger(in[0], rangeOf(to));
    const bool nanIsTopBit = from == Type::F64 || result.width() == 64;
    return select(isNan(in[0]), nanIsTopBit ? uint64_t{1} << (result.width() - 1) : 0, result);
  };
  const Expr whole = rounding == llvm::Intrinsic::trunc ? value : apply(rounding, value);
  return to == Type::S32 && from == Type::F32 ? callOperation("cvt.rzi.s32.f32", whole, truncated)
                                              : truncated({whole});
}

Expr toFloat(Expr value, bool isSigned, llvm::Type* type) {
  return value.with(isSigned ? value.builder().CreateSIToFP(value.get(), type)
                             : value.builder().CreateUIToFP(value.get(), type));
}

Expr integerToFloat(Site& site, Type to, Type from) {
  const Expr value = site.read(1, from);
  const bool isSigned = ptx::isSigned(from);
  const Rounding rounding = site.expectRow(kRoundings, "a rounding mode").value;
  if (to == Type::F32) {
    site.take("ftz");
  }
  // An integer that a float would round is far beyond a half's range.
  if (to == Type::F16 || (value.width() <= 16 && to != Type::F64)) {
    return narrow(toFloat(value, isSigned, site.builder().getFloatTy()), formatOf(to), rounding);
  }
  if (rounding == Rounding::Nearest && to != Type::Bf16) {
    return toFloat(value, isSigned, site.llvmType(to));
  }
  llvm::Type* wide = site.builder().getDoubleTy();
  if (value.width() <= 32) {
    return narrow(toFloat(value, isSigned, wide), formatOf(to), rounding);
  }
  const Exprs halves = split(value, 32);
  const Expr low = toFloat(halves[0], false, wide);
  const Expr high = toFloat(halves[1], isSigned, wide) * 0x1p32;
  return to == Type::F64 ? roundedAdd(high, low, rounding)
                         : narrow(addToOdd(high, low), formatOf(to), rounding);
}

/// The sources of a conversion between floating-point types, the least significant first.
Exprs readFloats(Site& site, Type to, Type from) {
  if (ptx::isPacked(to) && from == Type::F32) {
    return {site.read(2, from), site.read(1, from)};
  }
  if (ptx::isPacked(to) != ptx::isPacked(from) || from == Type::Tf32) {
    site.invalid("these types do not go together");
  }
  return site.readElements(1, from);
}

/// How one floating-point element becomes another.
class FloatConversion {
 public:
  FloatConversion(Site& site, Format to, Format from) : to_(to), from_(from) {
    const bool isNarrow = to != Format::F32 && to != Format::F64;
    flushes_ = (to == Format::F32 || from == Format::F32) && site.take("ftz");
    rectifies_ = isNarrow && site.take("relu");
    staysFinite_ = isNarrow && site.take("satfinite");
    toWhole_ = to == from ? site.takeRow(kIntegerRoundings) : nullptr;
    tiesAway_ = to == Format::Tf32 && site.take("rna");
    if (bitsOf(to) == 8) {
      site.expect("rn");
    } else if (to == Format::Tf32 && !tiesAway_) {
      rounding_ = site.expectAny({"rn", "rz"}) == "rn" ? Rounding::Nearest : Rounding::Zero;
    } else if (toWhole_ == nullptr && !tiesAway_) {
      rounding_ = takeRounding(site);
    }
  }

  Expr operator()(Expr source) const {
    Expr value =
        widen(flushes_ && from_ == Format::F32 ? flushSubnormal(source, from_) : source, from_);
    if (toWhole_ != nullptr) {
      value = apply(toWhole_->value, value);
    }
    if (rectifies_) {
      value = rectify(value, value.width() == 32 ? Format::F32 : Format::F64);
    }
    if (staysFinite_) {
      value = select(magnitude(value) > largestOf(to_), copySign(largestOf(to_), value), value);
    }
    const Expr result =
        tiesAway_ ? narrowToTf32Away(value.converted(32)) : narrow(value, to_, rounding_);
    return flushes_ && to_ == Format::F32 && from_ != Format::F32 ? flushSubnormal(result, to_)
                                                                  : result;
  }

 private:
  Format to_;
  Format from_;
  bool flushes_ = false;
  bool rectifies_ = false;
  bool staysFinite_ = false;
  bool tiesAway_ = false;
  const Choice<llvm::Intrinsic::ID>* toWhole_ = nullptr;
  Rounding rounding_ = Rounding::Nearest;
};

Expr floatToFloat(Site& site, Type to, Type from) {
  Exprs values = readFloats(site, to, from);
  llvm::transform(
      values, values.begin(),
      FloatConversion(site, formatOf(ptx::elementOf(to)), formatOf(ptx::elementOf(from))));
  return values.size() == 1 ? values[0] : join(values);
}

void lowerPack(Site& site) {
  site.expect("sat");
  const IntegerRange range = rangeOf(site.type(
      {Type::U2, Type::S2, Type::U4, Type::S4, Type::U8, Type::S8, Type::U16, Type::S16}));
  const Type from = site.type({Type::S32});
  const Expr high = range.clamp(site.read(1, from), true).field(0, range.width) << range.width;
  Expr packed = high | range.clamp(site.read(2, from), true).field(0, range.width);
  if (range.width < 16) {
    packed = packed | (site.read(3, site.type({Type::B32})) << (2 * range.width));
  }
  site.write(0, packed);
}

void lowerConvert(Site& site) {
  if (site.take("pack")) {
    lowerPack(site);
    return;
  }
  const Type to = site.type(kConvertedTypes);
  const Type from = site.type(kConvertedTypes);
  const auto isSpecial = [](Type type) { return ptx::isPacked(type) || type == Type::Tf32; };
  if (ptx::isFloat(to) != ptx::isFloat(from) && (isSpecial(to) || isSpecial(from))) {
    site.invalid("these types do not go together");
  }
  if (!ptx::isFloat(to)) {
    const Expr result =
        ptx::isFloat(from) ? floatToInteger(site, to, from) : integerToInteger(site, to, from);
    site.write(0, result, ptx::isSigned(to));
    return;
  }
  const Expr result =
      ptx::isFloat(from) ? floatToFloat(site, to, from) : integerToFloat(site, to, from);
  site.write(0, !isSpecial(to) && site.take("sat") ? saturate(result, formatOf(to)) : result);
}

constexpr std::array kConversionForms = std::to_array<InstructionForm>({{"cvt", lowerConvert}});

}  // namespace

Family conversionInstructions() { return kConversionForms; }

}  // namespace anywarp::compiler::lowering
