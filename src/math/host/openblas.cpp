#include "math/host/openblas.h"

#include <charconv>
#include <climits>
#include <shared_mutex>
#include <utility>
#include "support/settings.h"

// NOLINTBEGIN(readability-non-const-parameter)
extern "C" {
using OpenBlasJob = void (*)(int thread, void* job, int data);
void openblas_set_threads_callback_function(void (*)(int, OpenBlasJob, int, size_t, void*, int));
const char* openblas_get_config();
// Not in its headers. The public way to set the count starts threads.
void gotoblas_init();
extern int blas_cpu_number;
}

namespace anywarp::math {
namespace {

struct Rejection {
  std::array<char, 16> routine;
  int argument;
};

constinit thread_local Rejection rejection{};
constinit thread_local int widestBlock = INT_MAX;
constinit HostExecutor* sharingHostExecutor = nullptr;  // of the exclusive session

void shareJobs(int /*synchronous*/, OpenBlasJob run, int count, size_t jobBytes, void* jobs,
               int data) {
  const auto task = [&](uint64_t index) {
    run(static_cast<int>(index), static_cast<std::byte*>(jobs) + index * jobBytes, data);
  };
  // The jobs of a matrix product wait for each other's panels.
  sharingHostExecutor->gatherThreads();
  sharingHostExecutor->share(
      count, [](const void* it, uint64_t index) { (*static_cast<decltype(&task)>(it))(index); },
      &task);
}

struct OpenBlas {
  OpenBlas() {
    gotoblas_init();
    openblas_set_threads_callback_function(shareJobs);
    constexpr std::string_view kKey = "MAX_THREADS=";
    const std::string_view config = openblas_get_config();
    if (const size_t key = config.find(kKey); key != std::string_view::npos) {
      std::from_chars(config.data() + key + kKey.size(), config.data() + config.size(),
                      mostThreads);
    }
  }

  std::shared_mutex sessions;
  int64_t mostThreads = 1;
};

OpenBlas& openBlas() {
  static auto* const instance = new OpenBlas;
  return *instance;
}

}  // namespace

OpenBlasSession::OpenBlasSession(Host& host, int64_t longestSide, bool shared)
    : exclusive_(shared && host.threads() > 1 && !settings().deterministic) {
  // A workspace holds a few blocks, each as long as a side.
  constexpr int64_t kMostBlockElements = 1 << 28;
  widestBlock = static_cast<int>(std::max<int64_t>(kMostBlockElements / longestSide, 1));
  if (exclusive_) {
    openBlas().sessions.lock();
    sharingHostExecutor = &host.executor();
    blas_cpu_number = static_cast<int>(std::min(host.threads(), openBlas().mostThreads));
  } else {
    openBlas().sessions.lock_shared();
  }
}

OpenBlasSession::~OpenBlasSession() {
  if (exclusive_) {
    blas_cpu_number = 1;
    openBlas().sessions.unlock();
  } else {
    openBlas().sessions.unlock_shared();
  }
}

void OpenBlasSession::throwIfRejected() const {
  if (const int argument = std::exchange(rejection.argument, 0)) {
    fail(Status::LaunchFailed, "the host's {} rejected its argument {}",
         std::string_view(rejection.routine.data()), argument);
  }
}

}  // namespace anywarp::math

extern "C" {

char* __real_getenv(const char* name);
int __real_ilaenv_(const int* question, const char* routine, const char* options, const int* n1,
                   const int* n2, const int* n3, const int* n4, size_t, size_t);

/// OpenBLAS's variables are meant for the program's own copy.
char* __wrap_getenv(const char* name) {
  for (const char* prefix : {"OPENBLAS_", "GOTO", "OMP_", "LAPACKE_"}) {
    if (std::string_view(name).starts_with(prefix)) {
      return nullptr;
    }
  }
  return __real_getenv(name);
}

/// Answers LAPACK's questions about tuning.
int __wrap_ilaenv_(const int* question, const char* routine, const char* options, const int* n1,
                   const int* n2, const int* n3, const int* n4, size_t routineLength,
                   size_t optionsLength) {
  constexpr int kBlockSize = 1;
  const int answer =
      __real_ilaenv_(question, routine, options, n1, n2, n3, n4, routineLength, optionsLength);
  return *question == kBlockSize ? std::min(answer, anywarp::math::widestBlock) : answer;
}

/// Keeps it from starting threads.
int __wrap_openblas_num_threads_env() { return 1; }

/// Takes the place of the handler that prints.
void xerbla_(const char* routine, const int* argument, int length) {
  auto& rejection = anywarp::math::rejection = {.argument = *argument};
  std::string_view(routine, length).copy(rejection.routine.data(), rejection.routine.size() - 1);
}

/// All that LAPACK needs of the Fortran runtime.
void _gfortran_concat_string(size_t length, char* joined, size_t firstLength, const char* first,
                             size_t secondLength, const char* second) {
  std::memset(joined, ' ', length);
  const size_t used = std::string_view(first, firstLength).copy(joined, length);
  std::string_view(second, secondLength).copy(joined + used, length - used);
}
}
// NOLINTEND(readability-non-const-parameter)
