#include "compiler/lower/numeric/formats.h"

#include <cmath>

#include "compiler/lower/operation.h"

namespace anywarp::compiler::lowering {
namespace {

using ptx::Type;

constexpr unsigned kFloatFraction = 23;
constexpr uint32_t kTf32Mask = 0xFFFFE000;

uint64_t signMask(unsigned width) { return uint64_t{1} << (width - 1); }

Expr withTypeOf(Expr model, Expr bits) { return model.isFloat() ? bits.asFloat() : bits; }

/// Drops the low `count` bits, rounding to nearest even.
Expr roundOff(Expr bits, unsigned count) {
  return (bits + ((1U << (count - 1)) - 1) + bits.field(count, 1)) >> count;
}

Expr narrowToBf16(Expr value) {
  return canonicalNanIf(isNan(value), roundOff(value.bits(), 16).resized(16));
}

Expr narrowTo8Bits(Expr value, Type type) {
  const unsigned fraction = type == Type::E4m3 ? 3 : 2;
  const int bias = type == Type::E4m3 ? 7 : 15;
  const Expr size = select(magnitude(value) < largestOf(type), magnitude(value), largestOf(type));
  const Expr normal = roundOff(size.bits(), kFloatFraction - fraction) - ((127 - bias) << fraction);
  // Added to this, a subnormal is rounded to its last place, and lands in the low bits.
  const Expr anchor =
      value.like(std::ldexp(1.0, 1 - bias + static_cast<int>(kFloatFraction - fraction)));
  const Expr subnormal = (size + anchor).bits() - anchor.bits();
  const Expr code = select(size < std::ldexp(1.0, 1 - bias), subnormal, normal);
  return canonicalNanIf(isNan(value), (code | ((value.bits() >> 24) & 0x80)).resized(8));
}

Expr widenE4m3(Expr code) {
  // As a half with the exponent's top bit clear it is 2^8 too small, subnormals included.
  const Expr bits = code.resized(16);
  const Expr scaled = (((bits & 0x80) << 8) | ((bits & 0x7F) << 7)).asFloat().converted(32);
  return canonicalNanIf((code & 0x7F) == 0x7F, scaled * 256);
}

uint64_t exponentMask(Type type) {
  switch (type) {
    case Type::F16:
      return 0x7C00;
    case Type::Bf16:
      return 0x7F80;
    case Type::F64:
      return uint64_t{0x7FF} << 52;
    default:
      return 0x7F800000;
  }
}

}  // namespace

Expr widen(Expr value, Type type) {
  switch (type) {
    case Type::F16:
      return value.asFloat().converted(32);
    case Type::Bf16:
      return (value.resized(32) << 16).asFloat();
    case Type::Tf32:
      return (value.bits() & kTf32Mask).asFloat();
    case Type::E4m3:
      return widenE4m3(value);
    case Type::E5m2:
      return (value.resized(16) << 8).asFloat().converted(32);
    default:
      return value.asFloat();
  }
}

Expr narrow(Expr value, Type type, Rounding rounding) {
  if (type == Type::F64 || (type == Type::F32 && value.width() == 32)) {
    return value.converted(ptx::bitsOf(type));
  }
  if (type == Type::F32) {
    return roundToFloat(value, rounding);
  }
  if (value.width() == 64) {
    const Expr nearest = value.converted(32);
    value = redirectToOdd(nearest.bits(), residualOf(value, nearest.converted(64))).asFloat();
  }
  if (type == Type::Tf32) {
    const Expr bits = rounding == Rounding::Zero ? value.bits() : roundOff(value.bits(), 13) << 13;
    return canonicalNanIf(isNan(value), bits) & kTf32Mask;
  }
  if (ptx::bitsOf(type) == 8) {
    return callOperation(formatted("cvt.rn.satfinite.{}.f32", ptx::nameOf(type)), {value},
                         [&](const Exprs& in) { return narrowTo8Bits(in[0], type); });
  }
  if (rounding == Rounding::Nearest) {
    return type == Type::F16 ? value.converted(16) : narrowToBf16(value);
  }
  return callOperation(
      formatted("cvt.{}.{}.f32", nameOf(rounding), ptx::nameOf(type)), {value},
      [&](const Exprs& in) {
        const Expr nearest = narrow(in[0], type);
        return withTypeOf(
            nearest, redirect(nearest.bits(), residualOf(in[0], widen(nearest, type)), rounding));
      });
}

Expr narrowToTf32Away(Expr value) {
  return canonicalNanIf(isNan(value), value.bits() + 0x1000) & kTf32Mask;
}

double largestOf(Type type) {
  switch (type) {
    case Type::E4m3:
      return 448;
    case Type::E5m2:
      return 57344;
    case Type::F16:
      return 65504;
    case Type::Bf16:
      return 0x1.FEp127;
    case Type::Tf32:
      return 0x1.FFCp127;
    default:
      return std::numeric_limits<float>::max();
  }
}

Expr flushSubnormal(Expr value, Type type) {
  // An operation, so that a pass can tell what has been flushed already.
  const std::string name = formatted("ftz.{}", ptx::nameOf(type));
  const auto* call = llvm::dyn_cast<llvm::CallInst>(value.get());
  if (call != nullptr && call->getCalledFunction()->getName() == kOperationPrefix + name) {
    return value;
  }
  const auto flush = [&](const Exprs& in) {
    const Expr bits = in[0].bits();
    return withTypeOf(
        in[0], select((bits & exponentMask(type)) == 0, bits & signMask(bits.width()), bits));
  };
  return llvm::isa<llvm::Constant>(value.get()) ? flush({value})
                                                : callOperation(name, {value}, flush);
}

Expr saturate(Expr value, Type type) {
  const Expr wide = widen(value, type);
  const Expr positive = select(wide > 0, wide, 0);
  return narrow(select(positive < 1, positive, 1), type);
}

Expr rectify(Expr value, Type type) {
  return canonicalNanIf(isNan(widen(value, type)), select(signBit(value), 0, value));
}

Expr canonicalNanIf(Expr condition, Expr result) {
  const Expr nan = integer(result.builder(), result.width(), signMask(result.width()) - 1);
  return select(condition, withTypeOf(result, nan), result);
}

}  // namespace anywarp::compiler::lowering
