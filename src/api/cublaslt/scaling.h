// Reads what only products of 8-bit floats have: their types, their scales and their maxima.
#pragma once

#include "api/cublaslt/arguments.h"
#include "math/blas/gemm.h"

namespace anywarp::math::cublaslt {

/// As scaleTypeOf(), with 8-bit floats too.
Type scaleTypeOfProduct(cublasComputeType_t compute, Type a, Type b, Type c, Type d);

/// None, unless the factors are 8-bit floats. Throws unless the modes are valid and supported.
std::optional<Scaling> scalingOf(const Descriptor& product, const Gemm& gemm);

}  // namespace anywarp::math::cublaslt
