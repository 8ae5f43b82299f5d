// The build has no headers of these libraries. The numbers and the parameters are those of
// hip_runtime_api.h, rocblas-types.h, rocblas-functions.h, rocsolver-extra-types.h and
// rocsolver-functions.h. An enumeration is an int, and a stride has 64 bits.
#include <array>
#include <cstdint>

#include "library.h"

namespace anywarp::kit {
namespace {

constexpr int kHostToDevice = 1;
constexpr int kDeviceToHost = 2;
constexpr int kOperationNone = 111;
constexpr int kOperationTranspose = 112;
constexpr int kFillLower = 122;
constexpr int kSvectAll = 191;
constexpr int kOutOfPlace = 201;
constexpr int kEvectOriginal = 211;
constexpr int kEsortAscending = 252;
/// cuSOLVER's default.
constexpr int kMostSweeps = 100;

class Rocm final : public Library {
 public:
  Rocm() { call("rocblas_create_handle", &handle_); }

  void* allocate(size_t bytes) override {
    void* address = nullptr;
    call("hipMalloc", &address, bytes);
    return address;
  }
  void upload(void* to, const void* from, size_t bytes) override {
    call("hipMemcpy", to, from, bytes, kHostToDevice);
  }
  void download(void* to, const void* from, size_t bytes) override {
    call("hipMemcpy", to, from, bytes, kDeviceToHost);
  }
  void wait() override { call("hipDeviceSynchronize"); }

  std::function<void()> prepare(const Problem& problem, const Operands& at) override {
    if (problem.routine == Routine::Gemm) {
      return [this, problem, at] { multiply(problem, at); };
    }
    void* const reals = allocate(sizeOf(problem.element) * problem.n * problem.count);
    void* const sweeps = allocate(sizeof(int) * problem.count);
    return [=, this] {
      problem.element == Element::F32 ? solve<float>("rocsolver_s", problem, at, reals, sweeps)
                                      : solve<double>("rocsolver_d", problem, at, reals, sweeps);
    };
  }
  bool transposesV(Routine /*routine*/) const override { return true; }

 private:
  /// Each argument has just the type of its parameter.
  template <typename... Arguments>
  void call(const std::string& name, Arguments... arguments) const {
    solver_.call<int(Arguments...)>(name, arguments...);
  }

  void multiply(const Problem& p, const Operands& at) const {
    constexpr std::array kFactorTypes{150, 168, 160, 151, 152};
    constexpr std::array kSumTypes{151, 151, 162, 151, 152};
    const int factor = kFactorTypes.at(static_cast<size_t>(p.element));
    const int sum = kSumTypes.at(static_cast<size_t>(p.element));
    const auto [algorithm, solution, flags] = std::array{0, 0, 0};
    call("rocblas_gemm_ex", handle_, p.transposesA ? kOperationTranspose : kOperationNone,
         p.transposesB ? kOperationTranspose : kOperationNone, p.m, p.n, p.k,
         zeroOrOne(p.element, 1), at.a, factor, p.transposesA ? p.k : p.m, at.v, factor,
         p.transposesB ? p.n : p.k, zeroOrOne(p.element, 0), at.u, sum, p.m, at.u, sum, p.m, sum,
         algorithm, solution, flags);
  }

  /// `reals` takes the elements beside the diagonal, or Jacobi's residuals.
  template <typename T>
  void solve(const std::string& prefix, const Problem& p, const Operands& at, void* reals,
             void* sweeps) const {
    constexpr T kToMachinePrecision = 0;
    const int n = p.n;
    const int64_t vector = n;
    const int64_t matrix = vector * n;
    if (p.routine == Routine::Syevd) {
      call(prefix + "syevd", handle_, kEvectOriginal, kFillLower, n, at.a, n, at.values, reals,
           at.info);
    } else if (p.routine == Routine::Syevj) {
      call(prefix + "syevj_strided_batched", handle_, kEsortAscending, kEvectOriginal, kFillLower,
           n, at.a, n, matrix, kToMachinePrecision, reals, kMostSweeps, sweeps, at.values, vector,
           at.info, p.count);
    } else if (p.routine == Routine::Gesvd) {
      call(prefix + "gesvd", handle_, kSvectAll, kSvectAll, n, n, at.a, n, at.values, at.u, n, at.v,
           n, reals, kOutOfPlace, at.info);
    } else {
      call(prefix + "gesvdj_strided_batched", handle_, kSvectAll, kSvectAll, n, n, at.a, n, matrix,
           kToMachinePrecision, reals, kMostSweeps, sweeps, at.values, vector, at.u, n, matrix,
           at.v, n, matrix, at.info, p.count);
    }
  }

  /// It brings the rocBLAS and the HIP of its own release.
  SharedObject solver_{"librocsolver.so.0", "/opt/rocm/lib/librocsolver.so.0"};
  void* handle_ = nullptr;
};

}  // namespace

std::unique_ptr<Library> openRocm() { return std::make_unique<Rocm>(); }

}  // namespace anywarp::kit
