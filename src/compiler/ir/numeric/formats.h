// The formats of numbers. A value of F16, F32 or F64 has LLVM's type; the others are bits.
#pragma once

#include "compiler/ir/numeric/rounding.h"

namespace anywarp::compiler {

/// The floating-point formats, and then the integers that matrices can hold.
enum class Format : uint8_t { F16, Bf16, Tf32, F32, F64, E4m3, E5m2, B1, U4, S4, U8, S8, S32 };

/// The bits of a float that TF32 keeps, and half of the lowest of them.
inline constexpr uint32_t kTf32Mask = 0xFFFFE000;
inline constexpr uint32_t kTf32HalfUnit = 0x1000;

/// As the ISA spells it, without the dot.
std::string_view nameOf(Format format);
std::optional<Format> formatNamed(std::string_view name);

unsigned bitsOf(Format format);
inline bool isFloat(Format format) { return format < Format::B1; }
inline bool isSignedInteger(Format format) {
  return format == Format::S4 || format == Format::S8 || format == Format::S32;
}

/// The exact value as a float. A double stays a double.
Expr widen(Expr value, Format format);

/// Rounds a float or a double to `format`. The 8-bit formats round to nearest and saturate, and
/// .tf32 rounds to nearest or to zero.
Expr narrow(Expr value, Format format, Rounding rounding = Rounding::Nearest);

/// A float as .tf32, with ties away from zero.
Expr narrowToTf32Away(Expr value);

/// The largest finite number of a format of at most 32 bits.
double largestOf(Format format);

/// .ftz: a subnormal becomes a zero of its sign.
Expr flushSubnormal(Expr value, Format format);

/// .sat: clamps to [0, 1], and a NaN becomes +0.
Expr saturate(Expr value, Format format);

/// .relu: what is negative becomes +0, and a NaN the canonical one.
Expr rectify(Expr value, Format format);

/// `result`, or the canonical NaN of its type if `condition` holds.
Expr canonicalNanIf(Expr condition, Expr result);

}  // namespace anywarp::compiler
