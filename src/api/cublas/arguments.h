#pragma once

#include <cublasXt.h>

#include "api/math/blas_status.h"
#include "math/blas/level1.h"
#include "math/blas/level3.h"

namespace anywarp::math::cublas {

inline constexpr StatusCodes kStatusCodes = kBlasStatusCodes;

/// One of cuBLASXt has a stream that is always waited for.
struct Handle {
  Stream stream;
  cublasPointerMode_t pointerMode = CUBLAS_POINTER_MODE_HOST;

  // The program can read these back, and they change no result.
  cublasMath_t mathMode = CUBLAS_DEFAULT_MATH;
  cublasAtomicsMode_t atomicsMode = CUBLAS_ATOMICS_NOT_ALLOWED;
  cublasEmulationStrategy_t emulation = CUBLAS_EMULATION_STRATEGY_DEFAULT;
  int multiprocessorTarget = 0;
  int blockSide = 1024;

  Scalar scalar(Type type, const void* value) const {
    return math::scalar(type, value, pointerMode == CUBLAS_POINTER_MODE_DEVICE);
  }

  Result result(Type type, const void* place, int64_t size = 1) const {
    expect(place != nullptr);
    return {{type, addressOf(place), size}, pointerMode == CUBLAS_POINTER_MODE_HOST};
  }
};

using math::decode;
Handle& decode(cublasHandle_t handle);
Handle& decode(cublasXtHandle_t handle);

}  // namespace anywarp::math::cublas
