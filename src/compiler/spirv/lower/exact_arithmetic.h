// Vulkan lets division and square root be a few units off, and fma round twice. PTX does not.
#pragma once

#include "compiler/spirv/shader_ir.h"

namespace anywarp::compiler::spirv {

/// Correctly rounded, for floats and doubles, given an fma that is fused. They split the block.
Expr exactQuotient(Expr a, Expr b);
Expr exactSquareRoot(Expr x);

/// A fused multiply-add of floats, by way of doubles. It splits the block.
Expr fmaThroughDoubles(Expr a, Expr b, Expr c);

/// The bits of the nearest half, for a device that has no such type.
Expr nearestHalfBits(Expr value);

}  // namespace anywarp::compiler::spirv
