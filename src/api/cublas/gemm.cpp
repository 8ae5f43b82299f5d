#include "math/blas/gemm.h"

#include "api/cublas/arguments.h"

namespace anywarp::math::cublas {
namespace {

struct GivenMatrix {
  const void* data;
  Type type;
  int64_t leading;
  int64_t stride = 0;
};

struct GivenProduct {
  Transpose opA = Transpose::No;
  Transpose opB = Transpose::No;
  int64_t m;
  int64_t n;
  int64_t k;
  const void* alpha;
  GivenMatrix a;
  GivenMatrix b;
  const void* beta;
  GivenMatrix c;
  int64_t count = 1;
  bool listed = false;
};

void submit(const Handle& handle, Type scale, const GivenProduct& given,
            cublasComputeType_t compute = CUBLAS_COMPUTE_32F) {
  expectSizes({given.count});
  const auto checked = [&](Transpose op, const GivenMatrix& it, int64_t rows, int64_t columns) {
    Operand result = operand(op, it.type, it.data, rows, columns, it.leading);
    result.matrices.stride = it.stride;
    result.matrices.listed = given.listed;
    return result;
  };
  const Operand c = checked(Transpose::No, given.c, given.m, given.n);
  Gemm product{checked(given.opA, given.a, given.m, given.k),
               checked(given.opB, given.b, given.k, given.n),
               c,
               c,
               given.count,
               handle.scalar(scale, given.alpha),
               handle.scalar(scale, given.beta)};
  constexpr unsigned kModeBits = 7;
  product.allowsTf32 = compute == CUBLAS_COMPUTE_32F_FAST_TF32 ||
                       (compute != CUBLAS_COMPUTE_32F_PEDANTIC &&
                        (handle.mathMode & kModeBits) == CUBLAS_TF32_TENSOR_OP_MATH);
  math::gemm(handle.stream, product);
}

void submitMixed(const Handle& handle, cublasComputeType_t compute, const GivenProduct& given) {
  submit(handle, scaleTypeOf(compute, given.a.type, given.b.type, given.c.type), given, compute);
}

/// The arrays of a grouped product, which have an element for each group.
struct Groups {
  const cublasOperation_t* opA;
  const cublasOperation_t* opB;
  std::array<Integers, 7> sizes;  // m, n, k, lda, ldb, ldc and the count
  int64_t count;
};

/// `first` has the types, and the starts of the arrays of factors and addresses.
void submitGroups(const Handle& handle, Type scale, const Groups& groups, GivenProduct first) {
  expectSizes({groups.count});
  expect(!handle.scalarsOnDevice, Status::NotSupported);
  const auto advance = [](const void*& pointer, int64_t bytes) {
    pointer = static_cast<const char*>(pointer) + bytes;
  };
  for (int64_t group = 0; group < groups.count; ++group) {
    const std::array fields{&first.m,         &first.n,         &first.k,    &first.a.leading,
                            &first.b.leading, &first.c.leading, &first.count};
    for (size_t field = 0; field < fields.size(); ++field) {
      const auto& [type, data] = groups.sizes[field];
      expect(data != nullptr);
      *fields[field] = type == Type::I32 ? static_cast<const int*>(data)[group]
                                         : static_cast<const int64_t*>(data)[group];
    }
    expect(groups.opA != nullptr && groups.opB != nullptr);
    first.opA = decode(groups.opA[group]);
    first.opB = decode(groups.opB[group]);
    submit(handle, scale, first);
    for (GivenMatrix* given : {&first.a, &first.b, &first.c}) {
      advance(given->data, first.count * sizeof(void*));
    }
    advance(first.alpha, sizeOf(scale));
    advance(first.beta, sizeOf(scale));
  }
}

}  // namespace

void gemm(Type type, Handle& handle, Transpose opA, Transpose opB, int64_t m, int64_t n, int64_t k,
          const void* alpha, const void* a, int64_t lda, const void* b, int64_t ldb,
          const void* beta, void* c, int64_t ldc) {
  submit(handle, type,
         {opA, opB, m, n, k, alpha, {a, type, lda}, {b, type, ldb}, beta, {c, type, ldc}});
}
SERVE_SDCZ(cublasSgemm_v2, cublasDgemm_v2, cublasCgemm_v2, cublasZgemm_v2, gemm);
SERVE(cublasHgemm, gemm, Type::F16);
SERVE_CZ(cublasCgemm3m, cublasZgemm3m, gemm);
SERVE_SDCZ(cublasXtSgemm, cublasXtDgemm, cublasXtCgemm, cublasXtZgemm, gemm);
SERVE_SDCZ(cublasSgemm_v2_64, cublasDgemm_v2_64, cublasCgemm_v2_64, cublasZgemm_v2_64, gemm);
SERVE(cublasHgemm_64, gemm, Type::F16);
SERVE_CZ(cublasCgemm3m_64, cublasZgemm3m_64, gemm);

void gemmBatched(Type type, Handle& handle, Transpose opA, Transpose opB, int64_t m, int64_t n,
                 int64_t k, const void* alpha, const void* a, int64_t lda, const void* b,
                 int64_t ldb, const void* beta, const void* c, int64_t ldc, int64_t count) {
  submit(handle, type,
         {opA,
          opB,
          m,
          n,
          k,
          alpha,
          {a, type, lda},
          {b, type, ldb},
          beta,
          {c, type, ldc},
          count,
          true});
}
SERVE_SDCZ(cublasSgemmBatched, cublasDgemmBatched, cublasCgemmBatched, cublasZgemmBatched,
           gemmBatched);
SERVE(cublasHgemmBatched, gemmBatched, Type::F16);
SERVE(cublasCgemm3mBatched, gemmBatched, Type::C32);
SERVE_SDCZ(cublasSgemmBatched_64, cublasDgemmBatched_64, cublasCgemmBatched_64,
           cublasZgemmBatched_64, gemmBatched);
SERVE(cublasHgemmBatched_64, gemmBatched, Type::F16);
SERVE(cublasCgemm3mBatched_64, gemmBatched, Type::C32);

void gemmStrided(Type type, Handle& handle, Transpose opA, Transpose opB, int64_t m, int64_t n,
                 int64_t k, const void* alpha, const void* a, int64_t lda, int64_t strideA,
                 const void* b, int64_t ldb, int64_t strideB, const void* beta, void* c,
                 int64_t ldc, int64_t strideC, int64_t count) {
  const GivenMatrix left{a, type, lda, strideA};
  const GivenMatrix right{b, type, ldb, strideB};
  submit(handle, type,
         {opA, opB, m, n, k, alpha, left, right, beta, {c, type, ldc, strideC}, count});
}
SERVE_SDCZ(cublasSgemmStridedBatched, cublasDgemmStridedBatched, cublasCgemmStridedBatched,
           cublasZgemmStridedBatched, gemmStrided);
SERVE(cublasHgemmStridedBatched, gemmStrided, Type::F16);
SERVE(cublasCgemm3mStridedBatched, gemmStrided, Type::C32);
SERVE_SDCZ(cublasSgemmStridedBatched_64, cublasDgemmStridedBatched_64, cublasCgemmStridedBatched_64,
           cublasZgemmStridedBatched_64, gemmStrided);
SERVE(cublasHgemmStridedBatched_64, gemmStrided, Type::F16);
SERVE(cublasCgemm3mStridedBatched_64, gemmStrided, Type::C32);

void gemmInFloat(Type scale, Handle& handle, Transpose opA, Transpose opB, int64_t m, int64_t n,
                 int64_t k, const void* alpha, const void* a, Type aType, int64_t lda,
                 const void* b, Type bType, int64_t ldb, const void* beta, void* c, Type cType,
                 int64_t ldc) {
  expect(scaleTypeOf(CUBLAS_COMPUTE_32F, aType, bType, cType) == scale, Status::NotSupported);
  submit(handle, scale,
         {opA, opB, m, n, k, alpha, {a, aType, lda}, {b, bType, ldb}, beta, {c, cType, ldc}});
}
SERVE(cublasSgemmEx, gemmInFloat, Type::F32);
SERVE(cublasCgemmEx, gemmInFloat, Type::C32);
SERVE(cublasCgemm3mEx, gemmInFloat, Type::C32);
SERVE(cublasSgemmEx_64, gemmInFloat, Type::F32);
SERVE(cublasCgemmEx_64, gemmInFloat, Type::C32);
SERVE(cublasCgemm3mEx_64, gemmInFloat, Type::C32);

void gemmEx(Handle& handle, Transpose opA, Transpose opB, int64_t m, int64_t n, int64_t k,
            const void* alpha, const void* a, Type aType, int64_t lda, const void* b, Type bType,
            int64_t ldb, const void* beta, void* c, Type cType, int64_t ldc,
            cublasComputeType_t compute, cublasGemmAlgo_t /*algorithm*/) {
  submitMixed(handle, compute,
              {opA, opB, m, n, k, alpha, {a, aType, lda}, {b, bType, ldb}, beta, {c, cType, ldc}});
}
SERVE(cublasGemmEx, gemmEx);
SERVE(cublasGemmEx_64, gemmEx);

void gemmBatchedEx(Handle& handle, Transpose opA, Transpose opB, int64_t m, int64_t n, int64_t k,
                   const void* alpha, const void* a, Type aType, int64_t lda, const void* b,
                   Type bType, int64_t ldb, const void* beta, const void* c, Type cType,
                   int64_t ldc, int64_t count, cublasComputeType_t compute,
                   cublasGemmAlgo_t /*algorithm*/) {
  const GivenMatrix left{a, aType, lda};
  const GivenMatrix right{b, bType, ldb};
  submitMixed(handle, compute,
              {opA, opB, m, n, k, alpha, left, right, beta, {c, cType, ldc}, count, true});
}
SERVE(cublasGemmBatchedEx, gemmBatchedEx);
SERVE(cublasGemmBatchedEx_64, gemmBatchedEx);

void gemmStridedEx(Handle& handle, Transpose opA, Transpose opB, int64_t m, int64_t n, int64_t k,
                   const void* alpha, const void* a, Type aType, int64_t lda, int64_t strideA,
                   const void* b, Type bType, int64_t ldb, int64_t strideB, const void* beta,
                   void* c, Type cType, int64_t ldc, int64_t strideC, int64_t count,
                   cublasComputeType_t compute, cublasGemmAlgo_t /*algorithm*/) {
  const GivenMatrix left{a, aType, lda, strideA};
  const GivenMatrix right{b, bType, ldb, strideB};
  submitMixed(handle, compute,
              {opA, opB, m, n, k, alpha, left, right, beta, {c, cType, ldc, strideC}, count});
}
SERVE(cublasGemmStridedBatchedEx, gemmStridedEx);
SERVE(cublasGemmStridedBatchedEx_64, gemmStridedEx);

void gemmGrouped(Type type, Handle& handle, const cublasOperation_t* opA,
                 const cublasOperation_t* opB, Integers m, Integers n, Integers k,
                 const void* alphas, const void* a, Integers lda, const void* b, Integers ldb,
                 const void* betas, const void* c, Integers ldc, int64_t groups, Integers counts) {
  submitGroups(handle, type, {opA, opB, {m, n, k, lda, ldb, ldc, counts}, groups},
               {.alpha = alphas,
                .a = {a, type},
                .b = {b, type},
                .beta = betas,
                .c = {c, type},
                .listed = true});
}
SERVE_SD(cublasSgemmGroupedBatched, cublasDgemmGroupedBatched, gemmGrouped);
SERVE_SD(cublasSgemmGroupedBatched_64, cublasDgemmGroupedBatched_64, gemmGrouped);

void gemmGroupedEx(Handle& handle, const cublasOperation_t* opA, const cublasOperation_t* opB,
                   Integers m, Integers n, Integers k, const void* alphas, const void* a,
                   Type aType, Integers lda, const void* b, Type bType, Integers ldb,
                   const void* betas, const void* c, Type cType, Integers ldc, int64_t groups,
                   Integers counts, cublasComputeType_t compute) {
  submitGroups(handle, scaleTypeOf(compute, aType, bType, cType),
               {opA, opB, {m, n, k, lda, ldb, ldc, counts}, groups},
               {.alpha = alphas,
                .a = {a, aType},
                .b = {b, bType},
                .beta = betas,
                .c = {c, cType},
                .listed = true});
}
SERVE(cublasGemmGroupedBatchedEx, gemmGroupedEx);
SERVE(cublasGemmGroupedBatchedEx_64, gemmGroupedEx);

}  // namespace anywarp::math::cublas
