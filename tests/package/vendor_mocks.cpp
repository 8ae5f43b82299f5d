// Stands in for librocsolver with its rocBLAS and HIP, and for libcuda, libcublas and libcusolver.
// The host cannot follow its addresses, an access beyond an allocation ends the process, work is
// done only when somebody waits, and workspaces are used. MOCK_FAULT spoils one kind of result.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

namespace {

using Address = uint64_t;
using Reals = std::vector<double>;

constexpr int kOffsetBits = 48;
constexpr Address kHandle = 0x5eed;
constexpr int kWorkspace = 777;

std::vector<std::vector<char>> allocations;
std::vector<std::function<void()>> queued;

void expect(bool holds, const char* what) {
  if (!holds) {
    std::fprintf(stderr, "mock: wrong %s\n", what);
    std::_Exit(3);
  }
}

bool spoils(std::string_view what) {
  const char* fault = std::getenv("MOCK_FAULT");
  return fault != nullptr && fault == what;
}

template <typename T>
T* reach(Address address, size_t count) {
  const size_t number = (address >> kOffsetBits) - 1;
  expect(number < allocations.size() && address << (64 - kOffsetBits) == 0, "address");
  expect(count * sizeof(T) <= allocations[number].size(), "size");
  return reinterpret_cast<T*>(allocations[number].data());
}

int allocate(Address* address, size_t bytes) {
  allocations.emplace_back(bytes, 0x55);
  *address = allocations.size() << kOffsetBits;
  return 0;
}

int finish() {
  for (const auto& work : std::exchange(queued, {})) {
    work();
  }
  return 0;
}

int create(Address* handle) {
  std::fputs("2 warnings, as libraries print them\n", stderr);
  *handle = kHandle;
  return 0;
}

enum class Kind { F16, Bf16, I8, F32, F64, I32 };

/// `codes` are a vendor's numbers for the kinds.
Kind kindOf(int code, std::initializer_list<int> codes) {
  expect(std::ranges::count(codes, code) == 1, "type");
  return static_cast<Kind>(std::ranges::find(codes, code) - codes.begin());
}

struct Factor {
  Address data;
  Kind kind;
  int leading;
  bool transposed;

  double at(size_t row, size_t column) const {
    const size_t index = transposed ? column + row * leading : row + column * leading;
    const auto as = [&]<typename T>(T) { return reach<T>(data, index + 1)[index]; };
    switch (kind) {
      case Kind::F16:
        return as(_Float16{});
      case Kind::Bf16:
        return std::bit_cast<float>(as(uint16_t{}) << 16);
      case Kind::I8:
        return as(int8_t{});
      default:
        return kind == Kind::F32 ? as(float{}) : as(double{});
    }
  }
};

template <typename T>
void queueProduct(int m, int n, int k, const void* alpha, Factor a, Factor b, const void* beta,
                  Factor c) {
  expect(*static_cast<const T*>(beta) == 0 && c.leading >= m, "C");
  queued.emplace_back([=, scale = *static_cast<const T*>(alpha)] {
    T* result = reach<T>(c.data, size_t{1} * c.leading * n);
    for (int index = 0; index < m * n; ++index) {
      double sum = spoils("product") && index == m * n - 1 ? 1 : 0;
      for (int inner = 0; inner < k; ++inner) {
        sum += a.at(index % m, inner) * b.at(inner, index / m);
      }
      result[index % m + index / m * c.leading] = scale * sum;
    }
  });
}

int multiply(int m, int n, int k, const void* alpha, Factor a, Factor b, const void* beta,
             Factor c) {
  expect(a.leading >= (a.transposed ? k : m) && b.leading >= (b.transposed ? n : k), "leading");
  const Kind sum = a.kind == Kind::I8 ? Kind::I32 : std::max(a.kind, Kind::F32);
  expect(a.kind == b.kind && c.kind == sum, "types");
  const auto ofReals = sum == Kind::F32 ? queueProduct<float> : queueProduct<double>;
  (sum == Kind::I32 ? queueProduct<int> : ofReals)(m, n, k, alpha, a, b, beta, c);
  return 0;
}

/// Hestenes' method: turns the columns of `a` until they are orthogonal, and returns the turns.
Reals orthogonalize(Reals& a, int n) {
  Reals v(a.size());
  const auto dot = [&](int p, int q) {
    return std::inner_product(&a[p * n], &a[p * n] + n, &a[q * n], 0.0);
  };
  for (int p = 0; p < n; ++p) {
    v[p * n + p] = 1;
  }
  for (int step = 0; step < 16 * n * n; ++step) {
    const int p = step / n % n;
    const int q = step % n;
    if (p < q) {
      const double angle = std::atan2(2 * dot(p, q), dot(p, p) - dot(q, q)) / 2;
      const double cosine = std::cos(angle);
      const double sine = std::sin(angle);
      for (int index = 0; index < 2 * n; ++index) {
        double* row = (index < n ? a : v).data() + index % n;
        row[q * n] = cosine * row[q * n] -
                     sine * std::exchange(row[p * n], cosine * row[p * n] + sine * row[q * n]);
      }
    }
  }
  return v;
}

/// Without `u` it is an eigh. All matrices are packed.
struct Decomposition {
  int n;
  int count;
  Address a, values, info;
  Address u = 0;
  Address v = 0;
  bool vByRows = true;
};

template <typename T>
void decomposeMember(const Decomposition& d, int member) {
  const int n = d.n;
  const auto own = [&](Address batch, int size) {
    return reach<T>(batch, d.count * size) + member * size;
  };
  T* given = own(d.a, n * n);
  const double shift = d.u == 0 ? n : 0;  // makes all eigenvalues positive
  Reals a(given, given + n * n);
  for (int index = 0; d.u == 0 && index < n * n; ++index) {
    const auto [column, row] = std::minmax({index % n, index / n});
    a[index] = given[row + column * n] + (row == column ? shift : 0);
  }
  std::fill_n(given, n * n, NAN);
  const Reals v = orthogonalize(a, n);
  for (int column = 0; column < n; ++column) {
    const double* scaled = &a[column * n];
    const double norm = std::sqrt(std::inner_product(scaled, scaled + n, scaled, 0.0));
    const int place = d.u == 0 ? n - 1 - column : column;
    const bool isLast = member == d.count - 1 && column == n - 1;
    own(d.values, n)[place] = (norm - shift) * (isLast && spoils("value") ? 1.01 : 1);
    for (int row = 0; row < n; ++row) {
      own(d.u == 0 ? d.a : d.u, n * n)[row + place * n] =
          isLast && row == 0 && spoils("vector") ? NAN : scaled[row] / norm;
      if (d.u != 0) {
        own(d.v, n * n)[d.vByRows ? place + row * n : row + place * n] = v[row + column * n];
      }
    }
  }
  reach<int>(d.info, d.count)[member] = spoils("info") ? 1 : 0;
}

template <typename T>
int decompose(bool argumentsAreRight, Address work, int workSize, const Decomposition& d) {
  expect(argumentsAreRight, "arguments");
  std::fill_n(reach<T>(work, workSize), workSize, NAN);
  for (int member = 0; member < d.count; ++member) {
    queued.emplace_back([=] { decomposeMember<T>(d, member); });
  }
  return 0;
}

bool allAre(int64_t wanted, std::initializer_list<int64_t> given) {
  return std::cmp_equal(std::ranges::count(given, wanted), given.size());
}

int askForWorkspace(int* size) {
  *size = kWorkspace;
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-named-parameter, bugprone-macro-parentheses)
#pragma GCC visibility push(default)
extern "C" {

int hipMalloc(Address* address, size_t bytes) { return allocate(address, bytes); }
int hipDeviceSynchronize() { return finish(); }
int rocblas_create_handle(Address* handle) { return create(handle); }
int cuInit(unsigned) { return 0; }
int cuDevicePrimaryCtxRetain(Address* context, int) { return create(context); }
int cuCtxSetCurrent(Address context) { return context == kHandle ? 0 : 201; }
int cuCtxSynchronize() { return finish(); }
int cuMemAlloc_v2(Address* address, size_t bytes) { return allocate(address, bytes); }
int cublasCreate_v2(Address* handle) { return create(handle); }
int cusolverDnCreate(Address* handle) { return create(handle); }
int cusolverDnCreateSyevjInfo(Address* options) { return create(options); }
int cusolverDnCreateGesvdjInfo(Address* options) { return create(options); }

int cuMemcpyHtoD_v2(Address to, const void* from, size_t bytes) {
  finish();
  std::memcpy(reach<char>(to, bytes), from, bytes);
  return 0;
}

int cuMemcpyDtoH_v2(void* to, Address from, size_t bytes) {
  std::memcpy(to, reach<char>(from, bytes), bytes);
  return 0;
}

int hipMemcpy(Address to, Address from, size_t bytes, int kind) {
  expect(kind == 1 || kind == 2, "direction");
  return kind == 1 ? cuMemcpyHtoD_v2(to, reinterpret_cast<void*>(from), bytes)
                   : cuMemcpyDtoH_v2(reinterpret_cast<void*>(to), from, bytes);
}

int rocblas_gemm_ex(Address handle, int opA, int opB, int m, int n, int k, const void* alpha,
                    Address a, int aType, int lda, Address b, int bType, int ldb, const void* beta,
                    Address c, int cType, int ldc, Address d, int dType, int ldd, int computeType,
                    int algorithm, int32_t solution, uint32_t flags) {
  const auto kind = [](int code) { return kindOf(code, {150, 168, 160, 151, 152, 162}); };
  expect(handle == kHandle && c == d && ldc == ldd && allAre(dType, {cType, computeType}) &&
             allAre(0, {algorithm, solution, flags, (opA - 111) & ~1, (opB - 111) & ~1}),
         "arguments");
  return multiply(m, n, k, alpha, {a, kind(aType), lda, opA == 112},
                  {b, kind(bType), ldb, opB == 112}, beta, {d, kind(dType), ldd, false});
}

int cublasGemmEx(Address handle, int opA, int opB, int m, int n, int k, const void* alpha,
                 Address a, int aType, int lda, Address b, int bType, int ldb, const void* beta,
                 Address c, int cType, int ldc, int computeType, int algorithm) {
  const auto kind = [](int code) { return kindOf(code, {2, 14, 3, 0, 1, 10}); };
  expect(handle == kHandle && algorithm == -1 &&
             kindOf(computeType, {-1, -1, -1, 68, 70, 72}) == kind(cType),
         "arguments");
  return multiply(m, n, k, alpha, {a, kind(aType), lda, opA == 1}, {b, kind(bType), ldb, opB == 1},
                  beta, {c, kind(cType), ldc, false});
}

#define ROCSOLVER(p, T)                                                                            \
  int rocsolver_##p##syevd(Address handle, int evect, int fill, int n, Address a, int lda,         \
                           Address d, Address e, Address info) {                                   \
    return decompose<T>(handle == kHandle && evect == 211 && fill == 122 && lda == n, e, n,        \
                        {n, 1, a, d, info});                                                       \
  }                                                                                                \
  int rocsolver_##p##gesvd(Address handle, int left, int right, int m, int n, Address a, int lda,  \
                           Address s, Address u, int ldu, Address v, int ldv, Address e, int mode, \
                           Address info) {                                                         \
    return decompose<T>(handle == kHandle && allAre(191, {left, right}) && mode == 201 &&          \
                            allAre(n, {m, lda, ldu, ldv}),                                         \
                        e, n - 1, {n, 1, a, s, info, u, v});                                       \
  }                                                                                                \
  int rocsolver_##p##syevj_strided_batched(Address handle, int sort, int evect, int fill, int n,   \
                                           Address a, int lda, int64_t strideA, T tolerance,       \
                                           Address residual, int mostSweeps, Address sweeps,       \
                                           Address w, int64_t strideW, Address info, int count) {  \
    reach<int>(sweeps, count);                                                                     \
    return decompose<T>(handle == kHandle && sort == 252 && evect == 211 && fill == 122 &&         \
                            tolerance == 0 && mostSweeps > 0 && strideA == n * n &&                \
                            allAre(n, {lda, strideW}),                                             \
                        residual, count, {n, count, a, w, info});                                  \
  }                                                                                                \
  int rocsolver_##p##gesvdj_strided_batched(                                                       \
      Address handle, int left, int right, int m, int n, Address a, int lda, int64_t strideA,      \
      T tolerance, Address residual, int mostSweeps, Address sweeps, Address s, int64_t strideS,   \
      Address u, int ldu, int64_t strideU, Address v, int ldv, int64_t strideV, Address info,      \
      int count) {                                                                                 \
    reach<int>(sweeps, count);                                                                     \
    return decompose<T>(handle == kHandle && allAre(191, {left, right}) && tolerance == 0 &&       \
                            mostSweeps > 0 && allAre(n * n, {strideA, strideU, strideV}) &&        \
                            allAre(n, {m, lda, ldu, ldv, strideS}),                                \
                        residual, count, {n, count, a, s, info, u, v});                            \
  }

#define CUSOLVER(p, T)                                                                             \
  int cusolverDn##p##syevd_bufferSize(Address, int, int, int, Address, int, Address, int* size) {  \
    return askForWorkspace(size);                                                                  \
  }                                                                                                \
  int cusolverDn##p##syevjBatched_bufferSize(Address, int, int, int, Address, int, Address,        \
                                             int* size, Address, int) {                            \
    return askForWorkspace(size);                                                                  \
  }                                                                                                \
  int cusolverDn##p##gesvd_bufferSize(Address, int, int, int* size) {                              \
    return askForWorkspace(size);                                                                  \
  }                                                                                                \
  int cusolverDn##p##gesvdj_bufferSize(Address, int, int, int, int, Address, int, Address,         \
                                       Address, int, Address, int, int* size, Address) {           \
    return askForWorkspace(size);                                                                  \
  }                                                                                                \
  int cusolverDn##p##gesvdjBatched_bufferSize(Address, int, int, int, Address, int, Address,       \
                                              Address, int, Address, int, int* size, Address,      \
                                              int) {                                               \
    return askForWorkspace(size);                                                                  \
  }                                                                                                \
  int cusolverDn##p##syevjBatched(Address handle, int job, int fill, int n, Address a, int lda,    \
                                  Address w, Address work, int size, Address info,                 \
                                  Address options, int count) {                                    \
    return decompose<T>(handle == kHandle && options == kHandle && job == 1 && fill == 0 &&        \
                            lda == n && size == kWorkspace,                                        \
                        work, size, {n, count, a, w, info});                                       \
  }                                                                                                \
  int cusolverDn##p##syevd(Address handle, int job, int fill, int n, Address a, int lda,           \
                           Address w, Address work, int size, Address info) {                      \
    return cusolverDn##p##syevjBatched(handle, job, fill, n, a, lda, w, work, size, info, kHandle, \
                                       1);                                                         \
  }                                                                                                \
  int cusolverDn##p##gesvd(Address handle, signed char left, signed char right, int m, int n,      \
                           Address a, int lda, Address s, Address u, int ldu, Address v, int ldv,  \
                           Address work, int size, Address, Address info) {                        \
    return decompose<T>(handle == kHandle && allAre('A', {left, right}) && size == kWorkspace &&   \
                            allAre(n, {m, lda, ldu, ldv}),                                         \
                        work, size, {n, 1, a, s, info, u, v});                                     \
  }                                                                                                \
  int cusolverDn##p##gesvdjBatched(                                                                \
      Address handle, int job, int m, int n, Address a, int lda, Address s, Address u, int ldu,    \
      Address v, int ldv, Address work, int size, Address info, Address options, int count) {      \
    return decompose<T>(handle == kHandle && options == kHandle && job == 1 &&                     \
                            size == kWorkspace && (n <= 32 || count == 1) &&                       \
                            allAre(n, {m, lda, ldu, ldv}),                                         \
                        work, size, {n, count, a, s, info, u, v, false});                          \
  }                                                                                                \
  int cusolverDn##p##gesvdj(Address handle, int job, int, int m, int n, Address a, int lda,        \
                            Address s, Address u, int ldu, Address v, int ldv, Address work,       \
                            int size, Address info, Address options) {                             \
    return cusolverDn##p##gesvdjBatched(handle, job, m, n, a, lda, s, u, ldu, v, ldv, work, size,  \
                                        info, options, 1);                                         \
  }

ROCSOLVER(s, float)
ROCSOLVER(d, double)
CUSOLVER(S, float)
CUSOLVER(D, double)
}
#pragma GCC visibility pop
// NOLINTEND(readability-named-parameter, bugprone-macro-parentheses)
