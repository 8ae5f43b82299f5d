#include "device/gpu/stream/exit.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <set>
#include <thread>

#include "device/gpu/migration/managed_memory.h"
#include "device/host/kernel_printf.h"
#include "support/process_wide.h"

namespace anywarp::gpu {
namespace {

constinit std::atomic<int> busyStreams = 0;

struct ManagedMemories {
  std::mutex mutex;
  std::set<ManagedMemory*> all;
};

class ExitDelay {
 public:
  ExitDelay() = default;
  ExitDelay(const ExitDelay&) = delete;
  ExitDelay& operator=(const ExitDelay&) = delete;

  ~ExitDelay() {
    using namespace std::chrono_literals;
    static const auto deadline = std::chrono::steady_clock::now() + 10s;
    if (getpid() != owner_) {
      return;
    }
    while (busyStreams != 0 && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(1ms);
    }
    host::flushKernelOutput();
    if (busyStreams == 0) {
      auto& memories = processWide<ManagedMemories>();
      const std::scoped_lock lock(memories.mutex);
      for (ManagedMemory* managed : memories.all) {
        managed->bringHome();
      }
    }
  }

 private:
  pid_t owner_ = getpid();
};

}  // namespace

void countBusyStreams(int change) { busyStreams += change; }

void finishWorkAtExit(ManagedMemory& managed) {
  {
    auto& memories = processWide<ManagedMemories>();
    const std::scoped_lock lock(memories.mutex);
    memories.all.insert(&managed);
  }
  static const ExitDelay atExit;
  // Statics that the driver makes later are destroyed before that one, but after this.
  if (syscall(SYS_gettid) == getpid()) {
    thread_local const ExitDelay beforeStatics;
  }
}

}  // namespace anywarp::gpu
