// IEEE 754 arithmetic in integers, for halves, floats and doubles. It rounds to nearest, keeps
// subnormals and signed zeros, and makes a NaN quiet. Operands and results have their
// floating-point types, but are only ever cast to and from bits.
#pragma once

#include "compiler/ir/rewrite.h"

namespace anywarp::compiler::soft {

Expr add(Expr a, Expr b);
Expr multiply(Expr a, Expr b);
Expr multiplyAdd(Expr a, Expr b, Expr c);
/// These two are loops, and split the block.
Expr divide(Expr a, Expr b);
Expr root(Expr x);

Expr convert(Expr x, unsigned width);
Expr fromInteger(Expr value, bool isSigned, unsigned width);
/// Truncates. Out of range, the result is any number.
Expr toInteger(Expr x, unsigned width);
/// `rounding` is floor, ceil, trunc or roundeven.
Expr toWhole(llvm::Intrinsic::ID rounding, Expr x);

Expr holds(llvm::CmpInst::Predicate predicate, Expr a, Expr b);
/// A NaN gives way to a number, and -0 is less than +0.
Expr extremum(bool least, Expr a, Expr b);

/// A loop of `count` rounds, which carries `values`. The body is told the round, from 0, and must
/// not split its block.
Exprs iterate(unsigned count, Exprs values, llvm::function_ref<Exprs(Expr, const Exprs&)> body);

}  // namespace anywarp::compiler::soft
