#include "compiler/ir/numeric/rounding.h"

#include <array>

#include "compiler/ir/operation.h"

namespace anywarp::compiler {
namespace {

struct ExactSum {
  Expr high;
  Expr low;
};

/// Dekker's sum. With the larger operand first, only `high` can overflow.
ExactSum exactSum(Expr a, Expr b) {
  const Expr aIsLarger = magnitude(a) > magnitude(b);
  const Expr high = a + b;
  const Expr absorbed = high - select(aIsLarger, a, b);
  return {high, select(aIsLarger, b, a) - absorbed};
}

/// After an overflow `low` is an infinity of the other sign, which says the right thing.
Residual residualOf(const ExactSum& sum) { return {sum.low < 0, sum.low > 0}; }

/// Where x * y lies from z. A difference too small to represent keeps its sign as a zero, while an
/// exact cancellation gives +0 both ways round, as neither addend is ever -0.
Residual compareProduct(Expr x, Expr y, Expr z) {
  const Expr excess = fusedMultiplyAdd(x, y, 0 - z);
  const Expr shortfall = fusedMultiplyAdd(-x, y, z + 0);
  const Expr ordered = ~isNan(excess);
  return {ordered & signBit(excess), ordered & signBit(shortfall)};
}

Residual swappedIf(Expr condition, const Residual& residual) {
  return {select(condition, residual.above, residual.below),
          select(condition, residual.below, residual.above)};
}

Residual choose(Expr condition, const Residual& a, const Residual& b) {
  return {select(condition, a.below, b.below), select(condition, a.above, b.above)};
}

Expr directed(Expr nearest, const Residual& residual, Rounding rounding) {
  return redirect(nearest.bits(), residual, rounding).asFloat();
}

Expr callDirected(std::string_view opcode, Rounding rounding, llvm::ArrayRef<Expr> arguments,
                  llvm::function_ref<Expr(const Exprs&)> body) {
  return callOperation(formatted("{}.{}.f{}", opcode, nameOf(rounding), arguments[0].width()),
                       arguments, body);
}

Expr directedAdd(Expr a, Expr b, Rounding rounding) {
  // An exact cancellation gives -0 when rounding down, so that is rounding up in a mirror.
  if (rounding == Rounding::Down) {
    return -directedAdd(-a, -b, Rounding::Up);
  }
  const ExactSum sum = exactSum(a, b);
  return directed(sum.high, residualOf(sum), rounding);
}

Expr directedFma(Expr a, Expr b, Expr c, Rounding rounding) {
  if (a.width() == 64) {
    return directedFmaInOwnWidth(a, b, c, rounding);
  }
  if (rounding == Rounding::Down) {
    return -directedFma(-a, b, -c, Rounding::Up);
  }
  return roundToFloat(addToOdd(a.converted(64) * b.converted(64), c.converted(64)), rounding);
}

}  // namespace

std::string_view nameOf(Rounding rounding) {
  return std::array{"rn", "rz", "rm", "rp"}[static_cast<size_t>(rounding)];
}

Residual residualOf(Expr exact, Expr rounded) { return {exact<rounded, exact> rounded}; }

/// Compares a * b with rounded - c, which is high + low exactly. If low is not 0, a * b - high fits
/// the format wherever it is near low, so one fma decides.
Residual residualOfFma(Expr a, Expr b, Expr c, Expr rounded) {
  const Expr shrink = select(isFinite(rounded - c), a.like(1), 0.25);
  const ExactSum target = exactSum(rounded * shrink, -c * shrink);
  const Expr factor = a * shrink;
  const auto [tiny, lift] =
      a.width() == 64 ? std::pair(0x1p-900, 0x1p200) : std::pair(0x1p-90, 0x1p40);
  const Expr grow = select(magnitude(target.high) < tiny, a.like(lift), 1);
  const Expr rest = fusedMultiplyAdd(factor * grow, b, -target.high * grow);
  const Residual finite = choose(target.low == 0, compareProduct(factor, b, target.high),
                                 residualOf(rest, target.low * grow));
  const Expr overflowed = isFinite(a) & isFinite(b) & isFinite(c);
  return choose(isFinite(rounded), finite,
                {overflowed & (rounded > 0), overflowed & (rounded < 0)});
}

Expr directedFmaInOwnWidth(Expr a, Expr b, Expr c, Rounding rounding) {
  if (rounding == Rounding::Down) {
    return -directedFmaInOwnWidth(-a, b, -c, Rounding::Up);
  }
  const Expr nearest = fusedMultiplyAdd(a, b, c);
  return directed(nearest, residualOfFma(a, b, c, nearest), rounding);
}

Expr redirect(Expr nearest, const Residual& residual, Rounding rounding) {
  const Expr negative = signBit(nearest);
  const Expr higher = select(negative, nearest - 1, nearest + 1);
  const Expr lower = select(negative, nearest + 1, nearest - 1);
  switch (rounding) {
    case Rounding::Zero:
      return select(select(negative, residual.above, residual.below), nearest - 1, nearest);
    case Rounding::Down:
      return select(residual.below, lower, nearest);
    case Rounding::Up:
      return select(residual.above, higher, nearest);
    default:
      return nearest;
  }
}

Expr redirectToOdd(Expr nearest, const Residual& residual) {
  return redirect(nearest, residual, Rounding::Zero) |
         (residual.below | residual.above).resized(nearest.width());
}

Expr addToOdd(Expr a, Expr b) {
  const ExactSum sum = exactSum(a, b);
  return redirectToOdd(sum.high.bits(), residualOf(sum)).asFloat();
}

Expr roundToFloat(Expr value, Rounding rounding) {
  if (rounding == Rounding::Nearest) {
    return value.converted(32);
  }
  return callOperation(
      formatted("cvt.{}.f32.f64", nameOf(rounding)), {value}, [&](const Exprs& in) {
        const Expr nearest = in[0].converted(32);
        return directed(nearest, residualOf(in[0], nearest.converted(64)), rounding);
      });
}

Expr roundedAdd(Expr a, Expr b, Rounding rounding) {
  if (rounding == Rounding::Nearest) {
    return a + b;
  }
  return callDirected("add", rounding, {a, b},
                      [&](const Exprs& in) { return directedAdd(in[0], in[1], rounding); });
}

Expr roundedMultiply(Expr a, Expr b, Rounding rounding) {
  if (rounding == Rounding::Nearest) {
    return a * b;
  }
  return callDirected("mul", rounding, {a, b}, [&](const Exprs& in) {
    const Expr nearest = in[0] * in[1];
    return directed(nearest, compareProduct(in[0], in[1], nearest), rounding);
  });
}

Expr roundedFma(Expr a, Expr b, Expr c, Rounding rounding) {
  if (rounding == Rounding::Nearest) {
    return fusedMultiplyAdd(a, b, c);
  }
  return callDirected("fma", rounding, {a, b, c},
                      [&](const Exprs& in) { return directedFma(in[0], in[1], in[2], rounding); });
}

Expr roundedDivide(Expr a, Expr b, Rounding rounding) {
  if (rounding == Rounding::Nearest) {
    return a / b;
  }
  return callDirected("div", rounding, {a, b}, [&](const Exprs& in) {
    const Expr nearest = in[0] / in[1];
    return directed(nearest, swappedIf(in[1] > 0, compareProduct(nearest, in[1], in[0])), rounding);
  });
}

Expr roundedSquareRoot(Expr a, Rounding rounding) {
  if (rounding == Rounding::Nearest) {
    return squareRoot(a);
  }
  return callDirected("sqrt", rounding, {a}, [&](const Exprs& in) {
    const Expr nearest = squareRoot(in[0]);
    const Residual square = compareProduct(nearest, nearest, in[0]);
    return directed(nearest, {square.above, square.below}, rounding);
  });
}

}  // namespace anywarp::compiler
