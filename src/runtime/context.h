#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "runtime/busy_queues.h"
#include "runtime/marker.h"
#include "runtime/platform.h"

namespace anywarp {

class Stream;

/// Owns streams, memory and modules on one device, and fails as a whole when a kernel faults.
class Context {
 public:
  /// Settings that the program can read back.
  struct Preferences {
    unsigned flags = 0;
    int cacheConfig = 0;
    int sharedBankConfig = 0;
    std::map<int, uint64_t> limits;  // those that the program has set
    std::set<const Context*> peers;
    uint64_t heapBytes = 8 * kMebibyte;
    uint64_t attachments = 0;  // users beside its maker
  };

  explicit Context(VisibleDevice& device) : device_(device) {}

  VisibleDevice& visibleDevice() const { return device_; }
  Device& device() const { return device_.device(); }
  bool isPrimary() const { return this == &device_.primaryContext(); }
  /// Differs for each activation, and is 0 while inactive.
  uint64_t id() const { return id_; }
  bool active() const { return id_ != 0; }

  void activate();
  /// Waits for the context's work, and then destroys all that it owns.
  void deactivate();

  /// Throws the fault that has made the context unusable, if there is one.
  void throwIfFaulted() const;
  QueueGroup& queues() const { return *queues_; }
  /// Runs the runtime's own command, apart from every stream, and waits for it.
  void runNow(Command command);

  const std::shared_ptr<Stream>& legacyStream() const { return legacy_; }
  /// A blocking stream is ordered with the legacy stream.
  std::shared_ptr<Stream> createStream(bool blocking, int priority);
  /// Its work still runs, and is still waited for.
  void retireStream(const Stream& stream);

  enum class Streams { All, Blocking };
  /// The ends of the streams that have work left. Blocking leaves out the legacy stream.
  std::vector<Marker> outstandingWork(Streams which);
  /// Holds back all later work until the marker, and returns the ends of the earlier work.
  std::vector<Marker> waitFor(const Marker& marker);
  void waitUntilIdle();
  /// Waits, and reports a fault or a skipped launch.
  void synchronize();

  /// Runs `visit` on the preferences, under the context's lock.
  auto withPreferences(auto visit) {
    const std::scoped_lock lock(mutex_);
    return visit(preferences_);
  }

  /// As KernelHost's.
  Address heap(const std::function<void(Address, uint64_t)>& format);

  /// Has deactivate() call `release`, unless forget(owner) comes first.
  void own(const void* owner, std::function<void()> release);
  void forget(const void* owner);

  /// Allocation::synchronousOperations(), for all memory.
  std::atomic<bool> synchronousOperations = false;

 private:
  /// Leaves out held calls.
  std::vector<Marker> submittedWork(Streams which);

  VisibleDevice& device_;
  std::atomic<uint64_t> id_ = 0;
  std::shared_ptr<QueueGroup> queues_;
  std::shared_ptr<Stream> legacy_;

  BusyQueues busyBlocking_;
  BusyQueues busyNonBlocking_;

  std::mutex mutex_;
  std::set<std::shared_ptr<Queue>> streamQueues_;  // but for retired streams
  Marker gate_;                                    // what streams made from now on wait for
  Preferences preferences_;
  std::map<const void*, std::function<void()>> owned_;

  std::mutex heapMutex_;
  Address heap_ = 0;
};

}  // namespace anywarp
