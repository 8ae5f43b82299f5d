#pragma once

#include <cublasXt.h>

#include "api/math/blas_status.h"
#include "math/blas/level1.h"
#include "math/blas/level3.h"

namespace anywarp::math::cublas {

inline constexpr StatusCodes kStatusCodes = kBlasStatusCodes;

/// One of cuBLASXt has a stream that is always waited for.
struct Handle : StreamAndPointerMode {
  // The program can read these back, and they change no result.
  cublasMath_t mathMode = CUBLAS_DEFAULT_MATH;
  cublasAtomicsMode_t atomicsMode = CUBLAS_ATOMICS_NOT_ALLOWED;
  cublasEmulationStrategy_t emulation = CUBLAS_EMULATION_STRATEGY_DEFAULT;
  int multiprocessorTarget = 0;
  int blockSide = 1024;
};

using math::decode;
Handle& decode(cublasHandle_t handle);
Handle& decode(cublasXtHandle_t handle);

}  // namespace anywarp::math::cublas
