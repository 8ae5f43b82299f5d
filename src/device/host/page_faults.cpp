#include "device/host/page_faults.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <mutex>
#include <utility>
#include <vector>

#include "device/host/fault_handler.h"
#include "device/host/futex.h"
#include "device/host/service_thread.h"
#include "support/error.h"
#include "support/process_wide.h"

namespace anywarp::host {
namespace {

/// Passes one fault at a time to the serving thread.
class PageDesk {
 public:
  void add(PageServer& server) {
    const std::scoped_lock lock(mutex_);
    if (servers_.empty()) {
      process_ = getpid();
      startServiceThread([this] { serve(); });
    }
    if (std::ranges::find(servers_, &server) == servers_.end()) {
      servers_.push_back(&server);
    }
  }

  /// Safe in a signal handler.
  bool ask(uint64_t address) {
    if (getpid() != process_ || syscall(SYS_gettid) == servingThread_) {
      return false;
    }
    for (uint32_t seen = kIdle; !step_.compare_exchange_strong(seen, kClaimed); seen = kIdle) {
      sleepWhile(step_, seen);
    }
    address_ = address;
    advanceTo(kAsked);
    await(kAnswered);
    const bool served = served_;
    advanceTo(kIdle);
    return served;
  }

 private:
  enum Step : uint32_t { kIdle, kClaimed, kAsked, kAnswered };

  void advanceTo(Step step) {
    step_ = step;
    wakeAll(step_);
  }

  void await(Step step) {
    for (uint32_t seen = step_; seen != step; seen = step_) {
      sleepWhile(step_, seen);
    }
  }

  std::vector<PageServer*> servers() {
    const std::scoped_lock lock(mutex_);
    return servers_;
  }

  [[noreturn]] void serve() {
    servingThread_ = syscall(SYS_gettid);
    for (;;) {
      await(kAsked);
      served_ =
          std::ranges::any_of(servers(), [&](PageServer* each) { return each->serve(address_); });
      advanceTo(kAnswered);
    }
  }

  std::mutex mutex_;
  std::vector<PageServer*> servers_;
  pid_t process_ = 0;
  std::atomic<int64_t> servingThread_;
  std::atomic<uint32_t> step_;
  uint64_t address_ = 0;
  bool served_ = false;
};

/// A handler that displaces ours may pass signals back to it. So each action that we displace in
/// turn has a handler of ours to itself, and the chain has no circle.
constexpr size_t kMostDisplaced = 16;
std::array<struct sigaction, kMostDisplaced> displacedActions;

template <size_t kIndex>
void handlePageFault(int signal, siginfo_t* details, void* interrupted) {
  const int error = errno;
  const bool served = details->si_code == SEGV_ACCERR &&
                      processWide<PageDesk>().ask(reinterpret_cast<uint64_t>(details->si_addr));
  errno = error;
  if (!served) {
    forwardSignal(displacedActions[kIndex], signal, details, interrupted);
  }
}

constexpr std::array kPageHandlers = []<size_t... kIndices>(std::index_sequence<kIndices...>) {
  return std::array{&handlePageFault<kIndices>...};
}(std::make_index_sequence<kMostDisplaced>());

void putHandlerFirst() {
  static constinit std::mutex mutex;
  static constinit size_t used = 0;
  const std::scoped_lock lock(mutex);
  struct sigaction current{};
  sigaction(SIGSEGV, nullptr, &current);
  if (std::ranges::find(kPageHandlers, current.sa_sigaction) != kPageHandlers.end()) {
    return;
  }
  size_t index = 0;
  while (index < used && displacedActions[index].sa_sigaction != current.sa_sigaction) {
    ++index;
  }
  if (index == kMostDisplaced) {
    fail(Status::OperatingSystem, "the program has had over {} handlers for SIGSEGV.", index);
  }
  used = std::max(used, index + 1);
  displacedActions[index] = current;
  struct sigaction action{};
  action.sa_sigaction = kPageHandlers[index];
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, nullptr);
}

}  // namespace

void expectPageFaults(PageServer& server) {
  processWide<PageDesk>().add(server);
  catchKernelFaults();  // or else its handler would come first, and take these for a kernel's
  putHandlerFirst();
}

}  // namespace anywarp::host
