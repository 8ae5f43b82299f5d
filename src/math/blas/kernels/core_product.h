#pragma once

#include <optional>

#include "math/blas/kernels/parameters.h"
#include "math/kernels/launch.h"

namespace anywarp::math {

/// A kernel for a product, and how many blocks each of its pieces takes.
struct ProductPlan {
  KernelEntry kernel;
  int threads;
  int64_t tiles;
};

struct ProductWishes {
  bool allowsTf32 = false;
  bool oneTileDown = false;
};

/// Nothing if the device's matrix cores do not take these factors.
std::optional<ProductPlan> planOnCores(const Capabilities& device, const ProductParameters& given,
                                       const ProductWishes& wishes);

}  // namespace anywarp::math
