// What the operations of BLAS share with their kernels.
#pragma once

#include <cstdint>

namespace anywarp::math {

enum class CombinationKind : uint8_t { Copy, Swap, Scale, Axpy, Rotate, RotateModified };
enum class ReductionKind : uint8_t { Dot, Norm, Magnitudes, Largest, Smallest };
enum class EpilogueActivation : uint8_t { None, Relu, Gelu, ReluGradient, GeluGradient };

}  // namespace anywarp::math
