// NVIDIA's headers give the types. Memory comes from the driver, so no runtime is needed.
#include <cublas_v2.h>
#include <cuda.h>
#include <cusolverDn.h>

#include <algorithm>
#include <array>

#include "library.h"

#define CALL(object, name, ...) (object).call<decltype(name)>(#name __VA_OPT__(, ) __VA_ARGS__)
/// For the precision T.
#define CALL_SOLVER(name, ...)                                                 \
  solver_.call<std::conditional_t<sizeof(T) == 4, decltype(cusolverDnS##name), \
                                  decltype(cusolverDnD##name)>>(               \
      sizeof(T) == 4 ? "cusolverDnS" #name : "cusolverDnD" #name, solverHandle_, __VA_ARGS__)

namespace anywarp::kit {
namespace {

class Cuda final : public Library {
 public:
  Cuda() {
    CUcontext context = nullptr;
    CALL(driver_, cuInit, 0);
    CALL(driver_, cuDevicePrimaryCtxRetain, &context, 0);
    CALL(driver_, cuCtxSetCurrent, context);
    CALL(blas_, cublasCreate_v2, &blasHandle_);
    CALL(solver_, cusolverDnCreate, &solverHandle_);
    CALL(solver_, cusolverDnCreateSyevjInfo, &eighOptions_);
    CALL(solver_, cusolverDnCreateGesvdjInfo, &svdOptions_);
  }

  void* allocate(size_t bytes) override {
    CUdeviceptr address = 0;
    CALL(driver_, cuMemAlloc_v2, &address, std::max<size_t>(bytes, 1));
    return reinterpret_cast<void*>(address);
  }
  void upload(void* to, const void* from, size_t bytes) override {
    CALL(driver_, cuMemcpyHtoD_v2, reinterpret_cast<CUdeviceptr>(to), from, bytes);
  }
  void download(void* to, const void* from, size_t bytes) override {
    CALL(driver_, cuMemcpyDtoH_v2, to, reinterpret_cast<CUdeviceptr>(from), bytes);
  }
  void wait() override { CALL(driver_, cuCtxSynchronize); }

  std::function<void()> prepare(const Problem& problem, const Operands& at) override {
    if (problem.routine == Routine::Gemm) {
      return [this, problem, at] { multiply(problem, at); };
    }
    return problem.element == Element::F32 ? prepareSolver<float>(problem, at)
                                           : prepareSolver<double>(problem, at);
  }
  bool transposesV(Routine routine) const override { return routine == Routine::Gesvd; }

 private:
  void multiply(const Problem& p, const Operands& at) const {
    // The header overloads this name.
    using GemmEx = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,
                                  int, const void*, const void*, cudaDataType, int, const void*,
                                  cudaDataType, int, const void*, void*, cudaDataType, int,
                                  cublasComputeType_t, cublasGemmAlgo_t);
    static_assert(sizeof(static_cast<GemmEx*>(cublasGemmEx)) == sizeof(void*));
    struct Types {
      cudaDataType factor;
      cudaDataType sum = CUDA_R_32F;
      cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
    };
    constexpr std::array kTypes =
        std::to_array<Types>({{CUDA_R_16F},
                              {CUDA_R_16BF},
                              {CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I},
                              {CUDA_R_32F},
                              {CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F}});
    const auto [factor, sum, compute] = kTypes.at(static_cast<size_t>(p.element));
    blas_.call<GemmEx>("cublasGemmEx", blasHandle_, p.transposesA ? CUBLAS_OP_T : CUBLAS_OP_N,
                       p.transposesB ? CUBLAS_OP_T : CUBLAS_OP_N, p.m, p.n, p.k,
                       zeroOrOne(p.element, 1), at.a, factor, p.transposesA ? p.k : p.m, at.v,
                       factor, p.transposesB ? p.n : p.k, zeroOrOne(p.element, 0), at.u, sum, p.m,
                       compute, CUBLAS_GEMM_DEFAULT);
  }

  template <typename T>
  std::function<void()> prepareSolver(const Problem& problem, const Operands& at) {
    constexpr auto kVectors = CUSOLVER_EIG_MODE_VECTOR;
    constexpr auto kLower = CUBLAS_FILL_MODE_LOWER;
    const int n = problem.n;
    const int count = problem.count;
    T* const a = static_cast<T*>(at.a);
    T* const u = static_cast<T*>(at.u);
    T* const v = static_cast<T*>(at.v);
    T* const values = static_cast<T*>(at.values);
    int size = 0;
    const auto workspace = [&] { return static_cast<T*>(allocate(size * sizeof(T))); };
    if (problem.routine == Routine::Syevd) {
      CALL_SOLVER(syevd_bufferSize, kVectors, kLower, n, a, n, values, &size);
      return [=, this, work = workspace()] {
        CALL_SOLVER(syevd, kVectors, kLower, n, a, n, values, work, size, at.info);
      };
    }
    if (problem.routine == Routine::Syevj) {
      CALL_SOLVER(syevjBatched_bufferSize, kVectors, kLower, n, a, n, values, &size, eighOptions_,
                  count);
      return [=, this, work = workspace()] {
        CALL_SOLVER(syevjBatched, kVectors, kLower, n, a, n, values, work, size, at.info,
                    eighOptions_, count);
      };
    }
    if (problem.routine == Routine::Gesvd) {
      CALL_SOLVER(gesvd_bufferSize, n, n, &size);
      return [=, this, work = workspace()] {
        CALL_SOLVER(gesvd, 'A', 'A', n, n, a, n, values, u, n, v, n, work, size, nullptr, at.info);
      };
    }
    if (count == 1) {
      CALL_SOLVER(gesvdj_bufferSize, kVectors, 0, n, n, a, n, values, u, n, v, n, &size,
                  svdOptions_);
      return [=, this, work = workspace()] {
        CALL_SOLVER(gesvdj, kVectors, 0, n, n, a, n, values, u, n, v, n, work, size, at.info,
                    svdOptions_);
      };
    }
    CALL_SOLVER(gesvdjBatched_bufferSize, kVectors, n, n, a, n, values, u, n, v, n, &size,
                svdOptions_, count);
    return [=, this, work = workspace()] {
      CALL_SOLVER(gesvdjBatched, kVectors, n, n, a, n, values, u, n, v, n, work, size, at.info,
                  svdOptions_, count);
    };
  }

  SharedObject driver_{"libcuda.so.1"};
  SharedObject blas_{"libcublas.so.13", "libcublas.so.12"};
  SharedObject solver_{"libcusolver.so.12", "libcusolver.so.11"};
  cublasHandle_t blasHandle_ = nullptr;
  cusolverDnHandle_t solverHandle_ = nullptr;
  syevjInfo_t eighOptions_ = nullptr;
  gesvdjInfo_t svdOptions_ = nullptr;
};

}  // namespace

std::unique_ptr<Library> openCuda() { return std::make_unique<Cuda>(); }

}  // namespace anywarp::kit
