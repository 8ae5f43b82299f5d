#include "api/messages.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <unordered_set>
#include <utility>

#include "runtime/platform.h"
#include "support/log.h"
#include "support/process_wide.h"

namespace anywarp::api {
namespace {

/// How the names start of the functions by which programs ask whether a feature is there, or offer
/// something that they can do without.
constexpr auto kFeatureProbes = std::to_array<std::string_view>({
    "ArrayGetSparseProperties",
    "CheckpointProcessGet",
    "CoredumpGet",
    "CtxGetDevResource",
    "CtxGetExecAffinity",
    "DeviceGetDevResource",
    "DeviceGetHostAtomicCapabilities",
    "DeviceGetLuid",
    "DeviceGetNvSciSyncAttributes",
    "DeviceGetP2PAtomicCapabilities",
    "DeviceRegisterAsyncNotification",
    "DeviceUnregisterAsyncNotification",
    "GLGetDevices",
    "Logs",
    "MemGetAllocationGranularity",
    "MemGetHandleForAddressRange",
    "MulticastGetGranularity",
    "ProfilerInitialize",
    "StreamGetGreenCtx",
    "VDPAUGetDevice",
});

/// Those by which they ask whether CUDA is in use, which they also do in a forked child.
constexpr auto kStateProbes = std::to_array<std::string_view>({
    "CtxGetCurrent",
    "CtxGetDevice",
    "DevicePrimaryCtxGetState",
    "PointerGetAttribute",
});

bool answersProbe(std::string_view function, Status status) {
  function.remove_prefix(function.starts_with("cuda") ? 4 : 2);
  const auto isNamed = [&](std::string_view start) { return function.starts_with(start); };
  switch (status) {
    case Status::NotSupported:
      return std::ranges::any_of(kFeatureProbes, isNamed);
    case Status::NotInitialized:
      return std::ranges::any_of(kStateProbes, isNamed);
    default:
      return false;
  }
}

class Messages {
 public:
  /// A failure in a loop, and every call after a kernel's fault, would repeat one line for ever.
  void printOnce(LogLevel level, std::string_view message) {
    if (logEnabled(level) && isNew(message)) {
      writeLogLine(message);
    }
  }

  void hold(std::string message) {
    const std::scoped_lock lock(mutex_);
    held_ = std::move(message);
  }

  void printHeld() {
    std::unique_lock lock(mutex_);
    const std::string held = std::exchange(held_, {});
    lock.unlock();
    if (!held.empty()) {
      printOnce(LogLevel::Error, held);
    }
  }

 private:
  static constexpr size_t kRemembered = 4096;

  bool isNew(std::string_view message) {
    // After a fork, the lock's holder may be gone.
    std::unique_lock lock(mutex_, std::defer_lock);
    if (!forkedAfterInitialization()) {
      lock.lock();
    } else if (!lock.try_lock()) {
      return true;
    }
    if (hashes_.size() == kRemembered) {
      hashes_.clear();
    }
    return hashes_.insert(std::hash<std::string_view>()(message)).second;
  }

  std::mutex mutex_;
  std::unordered_set<size_t> hashes_;
  std::string held_;
};

constinit std::atomic<bool> lacksMemory = false;

[[gnu::destructor]] void explainExit() {
  if (lacksMemory && !forkedAfterInitialization()) {
    processWide<Messages>().printHeld();
  }
}

}  // namespace

void reportFailure(std::string_view function, const Error& error) {
  const std::string_view message = error.what();
  if (message.empty()) {
    return;
  }
  auto& messages = processWide<Messages>();
  // A kernel that ran out of memory has failed, whatever the program does next.
  const bool isAllocation = function.find("Malloc") != std::string_view::npos ||
                            function.find("Alloc") != std::string_view::npos ||
                            function == "cuMemCreate";
  if (error.status() == Status::OutOfMemory && isAllocation) {
    messages.printOnce(LogLevel::Info, message);
    messages.hold(error.what());
    lacksMemory = true;
    return;
  }
  if (error.status() == Status::IllegalAddress) {
    messages.printHeld();
  }
  messages.printOnce(answersProbe(function, error.status()) ? LogLevel::Info : LogLevel::Error,
                     message);
}

void noteAllocationSucceeded() { lacksMemory.store(false, std::memory_order_relaxed); }

}  // namespace anywarp::api
