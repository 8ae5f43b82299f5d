#pragma once

#include <cublasXt.h>

#include "api/math/binding.h"
#include "api/math/blas_status.h"
#include "math/blas/level1.h"
#include "math/blas/level3.h"

namespace anywarp::math::cublas {

extern const StatusCodes kStatusCodes;
extern const Version kVersionInCuda11;
extern const Version kVersionInCuda12;
extern const Version kVersionInCuda13;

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

struct Decoder {
  static decltype(auto) decode(int /*position*/, auto argument) { return cublas::decode(argument); }
};

// NVIDIA's header overloads these for C++. Declared again here, each name means the C function.
// NOLINTBEGIN(readability-redundant-declaration)
extern "C" {
cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t opA, cublasOperation_t opB,
                            int m, int n, int k, const void* alpha, const void* a,
                            cudaDataType aType, int lda, const void* b, cudaDataType bType, int ldb,
                            const void* beta, void* c, cudaDataType cType, int ldc,
                            cublasComputeType_t compute, cublasGemmAlgo_t algorithm);
cublasStatus_t cublasGemmBatchedEx(cublasHandle_t handle, cublasOperation_t opA,
                                   cublasOperation_t opB, int m, int n, int k, const void* alpha,
                                   const void* const* a, cudaDataType aType, int lda,
                                   const void* const* b, cudaDataType bType, int ldb,
                                   const void* beta, void* const* c, cudaDataType cType, int ldc,
                                   int count, cublasComputeType_t compute,
                                   cublasGemmAlgo_t algorithm);
cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t opA, cublasOperation_t opB, int m, int n, int k,
    const void* alpha, const void* a, cudaDataType aType, int lda, long long strideA, const void* b,
    cudaDataType bType, int ldb, long long strideB, const void* beta, void* c, cudaDataType cType,
    int ldc, long long strideC, int count, cublasComputeType_t compute, cublasGemmAlgo_t algorithm);
cublasStatus_t cublasGetEmulationStrategy(cublasHandle_t handle,
                                          cublasEmulationStrategy_t* strategy);
cublasStatus_t cublasSetEmulationStrategy(cublasHandle_t handle,
                                          cublasEmulationStrategy_t strategy);
}
// NOLINTEND(readability-redundant-declaration)

}  // namespace anywarp::math::cublas
