#include "device/host/fault_handler.h"

#include <pthread.h>

#include <array>
#include <csignal>
#include <memory>

namespace anywarp::host {
namespace {

constexpr std::array kFaultSignals{SIGSEGV, SIGBUS, SIGILL, SIGFPE};

/// The handler needs a stack of its own to survive an overflow of the kernel's.
struct ThreadRecord {
  Recovery* recovery;
  std::array<std::byte, 128 << 10> signalStack;
};

// Not thread_local: in a loaded library, that allocates inside the handler, and registering its
// destructor takes the dynamic loader's lock.
pthread_key_t recordKey;
std::array<struct sigaction, NSIG> previousActions;

void handleFault(int signal, siginfo_t* details, void* interrupted) {
  const auto* record = static_cast<ThreadRecord*>(pthread_getspecific(recordKey));
  Recovery* recovery = record != nullptr ? record->recovery : nullptr;
  if (recovery == nullptr || recovery->home == nullptr || details->si_code <= 0) {
    forwardSignal(previousActions[signal], signal, details, interrupted);
    return;
  }
  recovery->signal = signal;
  recovery->address = reinterpret_cast<uint64_t>(details->si_addr);
  resumeAfterSignal(interrupted, recovery->home);
}

void destroyRecord(void* pointer) {
  const std::unique_ptr<ThreadRecord> record(static_cast<ThreadRecord*>(pointer));
  stack_t current{};
  if (sigaltstack(nullptr, &current) == 0 && current.ss_sp == record->signalStack.data()) {
    current.ss_flags = SS_DISABLE;
    sigaltstack(&current, nullptr);
  }
}

bool installHandlers() {
  pthread_key_create(&recordKey, destroyRecord);
  struct sigaction action{};
  action.sa_sigaction = handleFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int signal : kFaultSignals) {
    sigaction(signal, &action, &previousActions[signal]);
  }
  return true;
}

ThreadRecord& recordOfThisThread() {
  catchKernelFaults();
  if (void* known = pthread_getspecific(recordKey)) {
    return *static_cast<ThreadRecord*>(known);
  }
  auto record = std::make_unique_for_overwrite<ThreadRecord>();
  record->recovery = nullptr;
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_DISABLE) != 0) {
    stack = {.ss_sp = record->signalStack.data(), .ss_size = record->signalStack.size()};
    sigaltstack(&stack, nullptr);
  }
  // A fault whose signal is blocked ends the process.
  sigset_t faults;
  sigemptyset(&faults);
  for (const int signal : kFaultSignals) {
    sigaddset(&faults, signal);
  }
  pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
  pthread_setspecific(recordKey, record.get());
  return *record.release();
}

}  // namespace

void catchKernelFaults() { [[maybe_unused]] static const bool installed = installHandlers(); }

void forwardSignal(struct sigaction& next, int signal, siginfo_t* details, void* interrupted) {
  const struct sigaction previous = next;
  const bool sent = details->si_code <= 0;
  if (previous.sa_handler == SIG_IGN && sent) {
    return;
  }
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
    // A real fault recurs on return, and the core dump then shows its place.
    std::signal(signal, SIG_DFL);
    if (sent) {
      raise(signal);
    }
    return;
  }
  if ((previous.sa_flags & SA_RESETHAND) != 0) {
    next.sa_handler = SIG_DFL;
  }
  pthread_sigmask(SIG_BLOCK, &previous.sa_mask, nullptr);
  if ((previous.sa_flags & SA_SIGINFO) != 0) {
    previous.sa_sigaction(signal, details, interrupted);
  } else {
    previous.sa_handler(signal);
  }
}

FaultScope::FaultScope(Recovery& recovery) : slot_(&recordOfThisThread().recovery) {
  *slot_ = &recovery;
}

FaultScope::~FaultScope() { *slot_ = nullptr; }

}  // namespace anywarp::host
