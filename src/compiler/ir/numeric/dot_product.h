#pragma once

#include "compiler/ir/expression.h"

namespace anywarp::compiler {

/// `sum` plus the products of the four bytes of `a` with those of `b`: dp4a.
Expr dotOfBytes(Expr a, bool aIsSigned, Expr b, bool bIsSigned, Expr sum);

}  // namespace anywarp::compiler
