// The .approx functions of a float, within the ISA's error bounds. None flushes subnormals.
#pragma once

#include "compiler/ir/expression.h"

namespace anywarp::compiler {

Expr approximateExp2(Expr x);
Expr approximateFlushedExp2(Expr x);
Expr approximateLog2(Expr x);
Expr approximateSine(Expr x);
Expr approximateCosine(Expr x);
Expr approximateTanh(Expr x);
/// For a magnitude below 1/8.
Expr tanhNearZero(Expr x);

}  // namespace anywarp::compiler
