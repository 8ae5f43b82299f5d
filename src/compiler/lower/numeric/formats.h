// The floating-point formats. A value of .f16, .f32 or .f64 has LLVM's type; the others are bits.
#pragma once

#include "compiler/lower/numeric/rounding.h"
#include "ptx/types.h"

namespace anywarp::compiler::lowering {

/// The exact value as a float. A double stays a double.
Expr widen(Expr value, ptx::Type type);

/// Rounds a float or a double to `type`. The 8-bit formats round to nearest and saturate, and
/// .tf32 rounds to nearest or to zero.
Expr narrow(Expr value, ptx::Type type, Rounding rounding = Rounding::Nearest);

/// A float as .tf32, with ties away from zero.
Expr narrowToTf32Away(Expr value);

/// The largest finite number of a format of at most 32 bits.
double largestOf(ptx::Type type);

/// .ftz: a subnormal becomes a zero of its sign.
Expr flushSubnormal(Expr value, ptx::Type type);

/// .sat: clamps to [0, 1], and a NaN becomes +0.
Expr saturate(Expr value, ptx::Type type);

/// .relu: what is negative becomes +0, and a NaN the canonical one.
Expr rectify(Expr value, ptx::Type type);

/// `result`, or the canonical NaN of its type if `condition` holds.
Expr canonicalNanIf(Expr condition, Expr result);

}  // namespace anywarp::compiler::lowering
