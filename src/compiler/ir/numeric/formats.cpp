#include "compiler/ir/numeric/formats.h"

#include <cmath>

#include "compiler/ir/operation.h"

namespace anywarp::compiler {
namespace {

struct FormatInfo {
  std::string_view name;
  unsigned bits;
};

// In the order of Format.
constexpr std::array kFormats = std::to_array<FormatInfo>({
    {"f16", 16},
    {"bf16", 16},
    {"tf32", 32},
    {"f32", 32},
    {"f64", 64},
    {"e4m3", 8},
    {"e5m2", 8},
    {"b1", 1},
    {"u4", 4},
    {"s4", 4},
    {"u8", 8},
    {"s8", 8},
    {"s32", 32},
});
static_assert(kFormats.size() == static_cast<size_t>(Format::S32) + 1);

constexpr unsigned kFloatFraction = 23;

uint64_t signMask(unsigned width) { return uint64_t{1} << (width - 1); }

Expr withTypeOf(Expr model, Expr bits) { return model.isFloat() ? bits.asFloat() : bits; }

/// Drops the low `count` bits, rounding to nearest even.
Expr roundOff(Expr bits, unsigned count) {
  return (bits + ((1U << (count - 1)) - 1) + bits.field(count, 1)) >> count;
}

Expr narrowToBf16(Expr value) {
  return canonicalNanIf(isNan(value), roundOff(value.bits(), 16).resized(16));
}

Expr narrowTo8Bits(Expr value, Format format) {
  const unsigned fraction = format == Format::E4m3 ? 3 : 2;
  const int bias = format == Format::E4m3 ? 7 : 15;
  const Expr size =
      select(magnitude(value) < largestOf(format), magnitude(value), largestOf(format));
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

uint64_t exponentMask(Format format) {
  switch (format) {
    case Format::F16:
      return 0x7C00;
    case Format::Bf16:
      return 0x7F80;
    case Format::F64:
      return uint64_t{0x7FF} << 52;
    default:
      return 0x7F800000;
  }
}

}  // namespace

std::string_view nameOf(Format format) { return kFormats[static_cast<size_t>(format)].name; }

std::optional<Format> formatNamed(std::string_view name) {
  const auto* found = std::ranges::find(kFormats, name, &FormatInfo::name);
  return found != kFormats.end() ? std::optional(static_cast<Format>(found - kFormats.begin()))
                                 : std::nullopt;
}

unsigned bitsOf(Format format) { return kFormats[static_cast<size_t>(format)].bits; }

Expr widen(Expr value, Format format) {
  switch (format) {
    case Format::F16:
      return value.asFloat().converted(32);
    case Format::Bf16:
      return (value.resized(32) << 16).asFloat();
    case Format::Tf32:
      return (value.bits() & kTf32Mask).asFloat();
    case Format::E4m3:
      return widenE4m3(value);
    case Format::E5m2:
      return (value.resized(16) << 8).asFloat().converted(32);
    default:
      return value.asFloat();
  }
}

Expr narrow(Expr value, Format format, Rounding rounding) {
  if (format == Format::F64 || (format == Format::F32 && value.width() == 32)) {
    return value.converted(bitsOf(format));
  }
  if (format == Format::F32) {
    return roundToFloat(value, rounding);
  }
  if (value.width() == 64) {
    const Expr nearest = value.converted(32);
    value = redirectToOdd(nearest.bits(), residualOf(value, nearest.converted(64))).asFloat();
  }
  if (format == Format::Tf32) {
    const Expr bits = rounding == Rounding::Zero ? value.bits() : roundOff(value.bits(), 13) << 13;
    return canonicalNanIf(isNan(value), bits) & kTf32Mask;
  }
  if (bitsOf(format) == 8) {
    return callOperation(formatted("cvt.rn.satfinite.{}.f32", nameOf(format)), {value},
                         [&](const Exprs& in) { return narrowTo8Bits(in[0], format); });
  }
  if (rounding == Rounding::Nearest) {
    return format == Format::F16 ? value.converted(16) : narrowToBf16(value);
  }
  return callOperation(
      formatted("cvt.{}.{}.f32", nameOf(rounding), nameOf(format)), {value}, [&](const Exprs& in) {
        const Expr nearest = narrow(in[0], format);
        return withTypeOf(
            nearest, redirect(nearest.bits(), residualOf(in[0], widen(nearest, format)), rounding));
      });
}

Expr narrowToTf32Away(Expr value) {
  return canonicalNanIf(isNan(value), value.bits() + kTf32HalfUnit) & kTf32Mask;
}

double largestOf(Format format) {
  switch (format) {
    case Format::E4m3:
      return 448;
    case Format::E5m2:
      return 57344;
    case Format::F16:
      return 65504;
    case Format::Bf16:
      return 0x1.FEp127;
    case Format::Tf32:
      return 0x1.FFCp127;
    default:
      return std::numeric_limits<float>::max();
  }
}

Expr flushSubnormal(Expr value, Format format) {
  // An operation, so that a pass can tell what has been flushed already.
  const std::string name = formatted("ftz.{}", nameOf(format));
  const auto* call = llvm::dyn_cast<llvm::CallInst>(value.get());
  if (call != nullptr && call->getCalledFunction()->getName() == kOperationPrefix + name) {
    return value;
  }
  const auto flush = [&](const Exprs& in) {
    const Expr bits = in[0].bits();
    return withTypeOf(
        in[0], select((bits & exponentMask(format)) == 0, bits & signMask(bits.width()), bits));
  };
  return llvm::isa<llvm::Constant>(value.get()) ? flush({value})
                                                : callOperation(name, {value}, flush);
}

Expr saturate(Expr value, Format format) {
  const Expr wide = widen(value, format);
  const Expr positive = select(wide > 0, wide, 0);
  return narrow(select(positive < 1, positive, 1), format);
}

Expr rectify(Expr value, Format format) {
  return canonicalNanIf(isNan(widen(value, format)), select(signBit(value), 0, value));
}

Expr canonicalNanIf(Expr condition, Expr result) {
  const Expr nan = integer(result.builder(), result.width(), signMask(result.width()) - 1);
  return select(condition, withTypeOf(result, nan), result);
}

}  // namespace anywarp::compiler
