#pragma once

#include <cublasLt.h>

#include "api/cublas/arguments.h"
#include "api/cublaslt/descriptor.h"

namespace anywarp::math::cublaslt {

inline constexpr StatusCodes kStatusCodes = kBlasStatusCodes;

/// A program may pass a handle of cuBLAS for one of cuBLASLt.
using cublas::Handle;

using math::decode;
Handle& decode(cublasLtHandle_t handle);

}  // namespace anywarp::math::cublaslt
