// Arithmetic on float and double in each rounding mode. The processor always rounds to nearest: a
// directed result is that, moved by one step if the exact result lies on its other side. So a mode
// belongs to one instruction, and no optimization can carry it to another.
#pragma once

#include "compiler/ir/expression.h"

namespace anywarp::compiler {

enum class Rounding { Nearest, Zero, Down, Up };

/// "rn", "rz", "rm" or "rp".
std::string_view nameOf(Rounding rounding);

/// On which side of a rounded result the exact one lies. Neither holds for an exact one, or a NaN.
struct Residual {
  Expr below;
  Expr above;
};

Residual residualOf(Expr exact, Expr rounded);
Residual residualOfFma(Expr a, Expr b, Expr c, Expr rounded);

/// roundedFma takes floats through doubles. This does not.
Expr directedFmaInOwnWidth(Expr a, Expr b, Expr c, Rounding rounding);

/// `nearest` is the bits of a number in any sign-and-magnitude format. So is the result.
Expr redirect(Expr nearest, const Residual& residual, Rounding rounding);

/// Rounding to odd keeps what a second rounding, to at least two bits fewer, needs to be right.
Expr redirectToOdd(Expr nearest, const Residual& residual);
/// a + b, rounded to odd. The sum must not overflow.
Expr addToOdd(Expr a, Expr b);

/// A double as a float.
Expr roundToFloat(Expr value, Rounding rounding);

Expr roundedAdd(Expr a, Expr b, Rounding rounding);
Expr roundedMultiply(Expr a, Expr b, Rounding rounding);
Expr roundedFma(Expr a, Expr b, Expr c, Rounding rounding);
Expr roundedDivide(Expr a, Expr b, Rounding rounding);
Expr roundedSquareRoot(Expr a, Rounding rounding);

}  // namespace anywarp::compiler
