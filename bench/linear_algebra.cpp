// Times GEMM, eigh and svd of floats through cuBLAS and cuSOLVER, in turns with OpenBLAS's drivers.
// Usage: linear_algebra LIBOPENBLAS ROUNDS
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

using Floats = std::vector<float>;

void check(int status) {
  if (status != 0) {
    throw std::runtime_error("a call returned " + std::to_string(status));
  }
}

class OpenBlas {
 public:
  explicit OpenBlas(const char* path) : library_(dlopen(path, RTLD_NOW | RTLD_LOCAL)) {
    if (library_ == nullptr) {
      throw std::runtime_error(std::string("cannot load ") + path);
    }
    threads = call<int>("openblas_get_num_threads");
  }

  template <typename Result = void, typename... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(dlsym(library_, name))(arguments...);
  }

  int threads;

 private:
  void* library_;
};

enum class Operation { Gemm, Eigh, Svd };

/// Both sides work in this memory, which is managed.
struct Problem {
  Problem(Operation operation, int order, int count)
      : operation(operation), n(order), count(count), input(size_t{1} * count * n * n) {
    std::mt19937 random(1);
    std::ranges::generate(input, [&] { return std::uniform_real_distribution(-1.F, 1.F)(random); });
    check(cudaMallocManaged(reinterpret_cast<void**>(&a), 5 * input.size() * sizeof(float)));
    u = a + input.size();
    v = u + input.size();
    values = v + input.size();
    info = reinterpret_cast<int*>(values + input.size());
  }
  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;
  ~Problem() { cudaFree(a); }

  Floats results() const { return {values, values + size_t{1} * count * n}; }

  Operation operation;
  int n;
  int count;
  Floats input;
  float* a = nullptr;
  float* u;
  float* v;
  float* values;  // or the product
  int* info;
};

constexpr float kOne = 1;
constexpr float kZero = 0;

void solveThroughCuda(cublasHandle_t blas, cusolverDnHandle_t solver, const Problem& p) {
  constexpr auto kVectors = CUSOLVER_EIG_MODE_VECTOR;
  constexpr auto kLower = CUBLAS_FILL_MODE_LOWER;
  const int n = p.n;
  if (p.operation == Operation::Gemm) {
    check(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &kOne, p.a, n, p.a, n, &kZero,
                      p.values, n));
  } else if (p.operation == Operation::Eigh) {
    check(p.count > 1 ? cusolverDnSsyevjBatched(solver, kVectors, kLower, n, p.a, n, p.values,
                                                nullptr, 0, p.info, nullptr, p.count)
                      : cusolverDnSsyevd(solver, kVectors, kLower, n, p.a, n, p.values, nullptr, 0,
                                         p.info));
  } else {
    check(p.count > 1 ? cusolverDnSgesvdjBatched(solver, kVectors, n, n, p.a, n, p.values, p.u, n,
                                                 p.v, n, nullptr, 0, p.info, nullptr, p.count)
                      : cusolverDnSgesvd(solver, 'A', 'A', n, n, p.a, n, p.values, p.u, n, p.v, n,
                                         nullptr, 0, nullptr, p.info));
  }
  check(cudaDeviceSynchronize());
}

/// A thread's workspace, which is ample for every driver.
struct Workspace {
  explicit Workspace(int n)
      : reals(size_t{5} * n * n + size_t{200} * n), integers(size_t{12} * n) {}

  Floats reals;
  std::vector<int> integers;
};

void solveMember(const OpenBlas& blas, const std::string& driver, const Problem& p, size_t member,
                 Workspace& workspace) {
  const int* n = &p.n;
  const size_t first = member * p.n * p.n;
  float* a = p.a + first;
  float* values = p.values + member * p.n;
  float* work = workspace.reals.data();
  int* integers = workspace.integers.data();
  const int size = static_cast<int>(workspace.reals.size());
  const int integerSize = 10 * p.n;
  const char* name = driver.c_str();
  int info = 0;
  int found = 0;
  if (driver == "sgemm_") {
    blas.call(name, "N", "N", n, n, n, &kOne, a, n, a, n, &kZero, values, n);
  } else if (driver == "ssyev_") {
    blas.call(name, "V", "L", n, a, n, values, work, &size, &info, 1L, 1L);
  } else if (driver == "ssyevd_") {
    blas.call(name, "V", "L", n, a, n, values, work, &size, integers, &integerSize, &info, 1L, 1L);
  } else if (driver == "ssyevr_") {
    blas.call(name, "V", "A", "L", n, a, n, &kZero, &kZero, n, n, &kZero, &found, values,
              p.u + first, n, integers + integerSize, work, &size, integers, &integerSize, &info,
              1L, 1L, 1L);
  } else if (driver == "sgesvd_") {
    blas.call(name, "A", "A", n, n, a, n, values, p.u + first, n, p.v + first, n, work, &size,
              &info, 1L, 1L);
  } else {
    blas.call(name, "A", n, n, a, n, values, p.u + first, n, p.v + first, n, work, &size, integers,
              &info, 1L);
  }
  check(info);
}

/// A batch is a loop on each thread, and one matrix has OpenBLAS's own threads.
void solveDirectly(const OpenBlas& blas, const std::string& driver, const Problem& p,
                   std::vector<Workspace>& workspaces) {
  const size_t ways = workspaces.size();
  const auto share = [&](size_t way) {
    for (size_t member = p.count * way / ways; member < p.count * (way + 1) / ways; ++member) {
      solveMember(blas, driver, p, member, workspaces[way]);
    }
  };
  std::vector<std::jthread> others;
  for (size_t way = 1; way < ways; ++way) {
    others.emplace_back(share, way);
  }
  share(0);
}

/// The fastest of the runs that fit into a fifth of a second.
double millisecondsOf(const Problem& problem, const std::function<void()>& solve) {
  // The other side's threads spin for a while after their work.
  std::this_thread::sleep_for(std::chrono::milliseconds(150));
  double best = INFINITY;
  for (double spent = 0; spent < 200;) {
    std::ranges::copy(problem.input, problem.a);
    const auto start = std::chrono::steady_clock::now();
    solve();
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    best = std::min(best, took.count());
    spent += took.count();
  }
  return best;
}

void expectSameResults(const Floats& ours, const Floats& theirs) {
  const float scale = std::abs(std::ranges::max(theirs, {}, [](float it) { return std::abs(it); }));
  if (!std::ranges::equal(ours, theirs,
                          [&](float a, float b) { return std::abs(a - b) <= 1e-4F * scale; })) {
    throw std::runtime_error("the results differ");
  }
}

void compare(const OpenBlas& blas, const std::function<void(const Problem&)>& solve,
             const Problem& problem, int rounds) {
  // Beyond small matrices, the drivers that use QR iteration take many times as long.
  const bool batched = problem.count > 1;
  std::vector<std::string> drivers{"sgemm_"};
  if (problem.operation != Operation::Gemm) {
    const bool eigh = problem.operation == Operation::Eigh;
    drivers = eigh ? std::vector<std::string>{"ssyevd_", "ssyevr_", "ssyev_"}
                   : std::vector<std::string>{"sgesdd_", "sgesvd_"};
    drivers.resize(drivers.size() - (batched ? 0 : 1));
  }
  blas.call("openblas_set_num_threads", batched ? 1 : blas.threads);
  std::vector workspaces(batched ? blas.threads : 1, Workspace(problem.n));
  double ours = INFINITY;
  std::pair<double, std::string> theirs{INFINITY, ""};
  for (int round = 0; round < rounds; ++round) {
    ours = std::min(ours, millisecondsOf(problem, [&] { solve(problem); }));
    const Floats results = problem.results();
    for (const std::string& driver : drivers) {
      const double time =
          millisecondsOf(problem, [&] { solveDirectly(blas, driver, problem, workspaces); });
      theirs = std::min(theirs, {time, driver.substr(0, driver.size() - 1)});
      expectSameResults(results, problem.results());
    }
  }
  std::printf("| %s | %d | %d | %.2f | %.2f | %s | %.2f |\n",
              std::array{"GEMM", "eigh", "svd"}.at(static_cast<size_t>(problem.operation)),
              problem.n, problem.count, ours, theirs.first, theirs.second.c_str(),
              theirs.first / ours);
  std::fflush(stdout);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3 || std::stoi(arguments[2]) < 1) {
    throw std::runtime_error("usage: linear_algebra LIBOPENBLAS ROUNDS");
  }
  const OpenBlas direct(arguments[1]);
  const int rounds = std::stoi(arguments[2]);
  cublasHandle_t blas = nullptr;
  cusolverDnHandle_t solver = nullptr;
  check(cublasCreate(&blas));
  check(cusolverDnCreate(&solver));
  const auto solve = [&](const Problem& problem) { solveThroughCuda(blas, solver, problem); };
  std::puts("| | Order | Batch | anywarp, ms | OpenBLAS, ms | Its best driver | Speed-up |");
  std::puts("|---|---|---|---|---|---|---|");
  for (const Operation operation : {Operation::Eigh, Operation::Svd}) {
    for (const auto& [order, batch] : {std::pair(8, 10000), {16, 10000}, {32, 2000}}) {
      compare(direct, solve, Problem(operation, order, batch), rounds);
    }
  }
  for (const Operation operation : {Operation::Gemm, Operation::Eigh, Operation::Svd}) {
    for (const int order : {256, 512, 1024, 2048}) {
      compare(direct, solve, Problem(operation, order, 1), rounds);
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "linear_algebra: %s\n", error.what());
  return 1;
}
