// There is one algorithm. It needs no workspace and no alignment, and has nothing to tune.
#include "api/cublaslt/product.h"
#include "api/cublaslt/scaling.h"

namespace anywarp::math::cublaslt {
namespace {

constexpr int kOnlyAlgorithm = 0;

constexpr auto kCapabilities = std::to_array<Attribute>({
    {CUBLASLT_ALGO_CAP_SPLITK_SUPPORT, 4},
    {CUBLASLT_ALGO_CAP_REDUCTION_SCHEME_MASK, 4},
    {CUBLASLT_ALGO_CAP_CTA_SWIZZLING_SUPPORT, 4},
    {CUBLASLT_ALGO_CAP_STRIDED_BATCH_SUPPORT, 4, 1},
    {CUBLASLT_ALGO_CAP_POINTER_ARRAY_BATCH_SUPPORT, 4, 1},
    {CUBLASLT_ALGO_CAP_OUT_OF_PLACE_RESULT_SUPPORT, 4, 1},
    {CUBLASLT_ALGO_CAP_UPLO_SUPPORT, 4},
    {CUBLASLT_ALGO_CAP_TILE_IDS, 0},
    {CUBLASLT_ALGO_CAP_STAGES_IDS, 0},
    {CUBLASLT_ALGO_CAP_CUSTOM_OPTION_MAX, 4},
    {CUBLASLT_ALGO_CAP_CUSTOM_MEMORY_ORDER, 4},
    {CUBLASLT_ALGO_CAP_POINTER_MODE_MASK, 4, 0x1F},
    {CUBLASLT_ALGO_CAP_EPILOGUE_MASK, 4, 0x3FF},
    {CUBLASLT_ALGO_CAP_LD_NEGATIVE, 4},
    {CUBLASLT_ALGO_CAP_NUMERICAL_IMPL_FLAGS, 8, CUBLASLT_NUMERICAL_IMPL_FLAGS_FMA},
    {CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_A_BYTES, 4, 1},
    {CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_B_BYTES, 4, 1},
    {CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_C_BYTES, 4, 1},
    {CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_D_BYTES, 4, 1},
    {CUBLASLT_ALGO_CAP_FLOATING_POINT_EMULATION_SUPPORT, 4},
    {8, 4},  // CUDA 11's MATHMODE_IMPL
    {9, 4},  // and its GAUSSIAN_IMPL
});

void recommend(cublasLtMatmulHeuristicResult_t& result) {
  result.workspaceSize = 0;
  result.state = CUBLAS_STATUS_SUCCESS;
  result.wavesCount = 1;
}

}  // namespace

void heuristic(Handle& /*handle*/, Descriptor product, Descriptor a, Descriptor b, Descriptor c,
               Descriptor d, Descriptor preference, int wanted,
               cublasLtMatmulHeuristicResult_t* results, int* found) {
  pointee(found) = 0;
  expect(wanted > 0 && results != nullptr && preference.initialized());
  std::fill_n(results, wanted,
              cublasLtMatmulHeuristicResult_t{.state = CUBLAS_STATUS_NOT_SUPPORTED});
  describeProduct(product, {a, b, c, d});
  Descriptor(&results->algo).initialize(sizeof results->algo);
  recommend(*results);
  *found = 1;
}
SERVE(cublasLtMatmulAlgoGetHeuristic, heuristic);

void checkAlgorithm(Handle& /*handle*/, Descriptor product, Descriptor a, Descriptor b,
                    Descriptor c, Descriptor d, Descriptor algorithm,
                    cublasLtMatmulHeuristicResult_t* result) {
  expect(algorithm.get(CUBLASLT_ALGO_CONFIG_ID) == kOnlyAlgorithm, Status::NotSupported);
  describeProduct(product, {a, b, c, d});
  recommend(pointee(result));
}
SERVE(cublasLtMatmulAlgoCheck, checkAlgorithm);

void listAlgorithms(Handle& /*handle*/, cublasComputeType_t compute, Type /*scale*/, Type a, Type b,
                    Type c, Type d, int wanted, int* ids, int* found) {
  pointee(found) = 0;
  expect(wanted > 0);
  scaleTypeOfProduct(compute, a, b, c, d);
  pointee(ids) = kOnlyAlgorithm;
  *found = 1;
}
SERVE(cublasLtMatmulAlgoGetIds, listAlgorithms);

void initializeAlgorithm(Handle& /*handle*/, cublasComputeType_t compute, Type /*scale*/, Type a,
                         Type b, Type c, Type d, int id, Descriptor algorithm) {
  expect(id == kOnlyAlgorithm, Status::NotSupported);
  scaleTypeOfProduct(compute, a, b, c, d);
  algorithm.initialize(sizeof(cublasLtMatmulAlgo_t));
}
SERVE(cublasLtMatmulAlgoInit, initializeAlgorithm);

void getCapability(Descriptor algorithm, int attribute, void* value, size_t size, size_t* needed) {
  const auto* found = std::ranges::find(kCapabilities, attribute, &Attribute::id);
  expect(algorithm.initialized() && found != kCapabilities.end());
  reportBytes(std::as_bytes(std::span(&found->initial, 1)).first(found->bytes), value, size,
              needed);
}
SERVE(cublasLtMatmulAlgoCapGetAttribute, getCapability);

}  // namespace anywarp::math::cublaslt
