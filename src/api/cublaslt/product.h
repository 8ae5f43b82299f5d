// Reads descriptors into the operands of a product.
#pragma once

#include "api/cublaslt/arguments.h"
#include "math/blas/gemm.h"

namespace anywarp::math::cublaslt {

struct ProductLayouts {
  Descriptor a;
  Descriptor b;
  Descriptor c;
  Descriptor d;
};

/// With no addresses and no scalars yet. Throws unless the product can be computed.
Gemm describeProduct(const Descriptor& product, const ProductLayouts& layouts);

}  // namespace anywarp::math::cublaslt
