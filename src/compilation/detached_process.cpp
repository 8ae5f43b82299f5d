// A go-between starts the process and exits. It never calls exec, so it can do without an exit
// signal. Both borrow this process's memory until the exec: a fork would run the program's fork
// handlers, and copy the page tables of all its memory.
#include "compilation/detached_process.h"

#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <memory>

/// glibc's clone(), under the name that sanitizers do not intercept: they take it for a fork.
extern "C" int rawClone(int (*function)(void*), void* stackTop, int flags, void* argument,
                        ...) asm("__clone");

namespace anywarp {
namespace {

constexpr long kCloseRange = 436;  // newer than the oldest headers that we build with
constexpr size_t kStackBytes = 64 << 10;

struct Start {
  const char* const* arguments;
  const char* const* environment;
  int channel;
  int descriptorLimit;
  std::byte* stackTop;
  int* errorNumber;
  int problem;
};

// These two make raw system calls only. Anything else might be wrapped by code that believes it
// runs in the program.

[[clang::disable_sanitizer_instrumentation]] int becomeProgram(void* argument) {
  auto& start = *static_cast<Start*>(argument);
  syscall(SYS_setsid);
  syscall(SYS_dup3, start.channel, STDIN_FILENO, 0);
  syscall(SYS_dup3, start.channel, STDOUT_FILENO, 0);
  if (syscall(kCloseRange, STDERR_FILENO + 1, ~0U, 0) != 0) {
    for (int descriptor = STDERR_FILENO + 1; descriptor < start.descriptorLimit; ++descriptor) {
      syscall(SYS_close, descriptor);
    }
  }
  static constexpr std::array<uint64_t, 4> kZeros{};  // the default action; the empty set
  for (int signal = 1; signal < NSIG; ++signal) {
    syscall(SYS_rt_sigaction, signal, &kZeros, nullptr, sizeof(uint64_t));
  }
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &kZeros, nullptr, sizeof(uint64_t));
  syscall(SYS_execve, start.arguments[0], start.arguments, start.environment);
  start.problem = *start.errorNumber;
  return 1;
}

[[clang::disable_sanitizer_instrumentation]] int goBetween(void* argument) {
  auto& start = *static_cast<Start*>(argument);
  if (rawClone(becomeProgram, start.stackTop, CLONE_VM | CLONE_VFORK | SIGCHLD, &start) < 0) {
    start.problem = *start.errorNumber;
  }
  return 0;
}

}  // namespace

int startDetached(const char* const* arguments, const char* const* environment, int channel) {
  struct alignas(64) Stacks {
    std::array<std::byte, kStackBytes> ofProgram;
    std::array<std::byte, kStackBytes> ofGoBetween;
  };
  const auto stacks = std::make_unique_for_overwrite<Stacks>();
  const int descriptorLimit = std::min(sysconf(_SC_OPEN_MAX), 65536L);
  Start start{arguments, environment, channel, descriptorLimit, stacks->ofProgram.end(), &errno, 0};

  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  const pid_t child =
      rawClone(goBetween, stacks->ofGoBetween.end(), CLONE_VM | CLONE_VFORK, &start);
  if (child < 0) {
    start.problem = errno;
  } else {
    waitpid(child, nullptr, __WCLONE);
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return start.problem;
}

}  // namespace anywarp
