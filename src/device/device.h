// What the runtime needs of a processor. A back end implements Device, Kernel and Queue.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "device/command.h"
#include "protocol/compilation.h"
#include "support/error.h"
#include "support/sizes.h"

namespace anywarp {

/// The factors that a device multiplies by matrix instructions, sooner than by plain ones.
struct MatrixCores {
  bool halves = false;
  bool bfloats = false;
  bool bytes = false;
  bool floats = false;
  bool tf32 = false;  // sooner than floats
  bool doubles = false;
  uint32_t sumBytes = 0;  // of the sums that a warp has registers for
};

/// What a device can do. Code above the devices asks this, and never which device it has.
struct Capabilities {
  uint64_t memoryBytes = 0;
  uint32_t multiprocessors = 0;
  uint32_t clockKilohertz = 0;  // the rate of %clock
  uint32_t cacheBytes = 0;
  uint32_t maxSharedBytesPerBlock = 0;
  uint32_t fastSharedBytes = 0;    // what programs are told that there is; a block may have more
  uint32_t maxResidentBlocks = 0;  // on each multiprocessor, for a cooperative launch
  uint32_t maxClusterBlocks = 1;
  MatrixCores matrices;
  /// Kernel::residentBlocks() may be fewer, as for a kernel with many registers.
  bool codeLimitsResidency = false;
  bool launchesCooperatively = false;
  bool copiesTensors = false;  // kernels can use tensor maps
  /// Kernels run beside each other and the host, so each can wait for any other.
  bool runsSideBySide = false;
  /// Kernels can use any of the host's addresses.
  bool reachesHostMemory = false;
  /// Its VirtualMemory can pass allocations to other processes, and physical memory.
  bool sharesAllocations = false;
  bool exportsPhysicalMemory = false;
  /// It loads a kernel that is still being compiled, and its queues wait for that.
  bool awaitsCode = false;
  /// Its queues keep a BusyPeriod for each command: see usage.h.
  bool metersWork = false;
};

class VirtualMemory;

enum class MemoryKind { Device, Pinned, Managed };

/// NVIDIA's driver cuts small allocations out of pages of 2 MiB, and gives a large one pages of its
/// own. It documents only 256 bytes, but programs count on more.
constexpr uint64_t alignmentFor(uint64_t bytes) {
  if (bytes < kMebibyte) {
    return 512;
  }
  return bytes == kMebibyte ? kMebibyte : 2 * kMebibyte;
}

/// The launches that one compilation of a kernel serves. A device may ignore any part of it.
struct LaunchClass {
  /// Few, so that a kernel is seldom compiled twice. The last stands for any more.
  static constexpr std::array<uint32_t, 5> kSharedSteps{48 << 10, 56 << 10, 60 << 10, 64 << 10,
                                                        256 << 10};

  static constexpr uint32_t sharedStepFor(uint64_t bytes) {
    return *std::lower_bound(kSharedSteps.begin(), kSharedSteps.end() - 1, bytes);
  }

  Dim3 block;
  bool smallGrid = true;                       // see kSmallGridBlocks
  uint32_t mostSharedBytes = kSharedSteps[0];  // static and dynamic together

  bool operator==(const LaunchClass&) const = default;
};

/// A kernel's code, loaded. It holds no state, so contexts share it.
class Kernel {
 public:
  virtual ~Kernel() = default;

  /// Why this launch needs Device::fallback(), as a sentence that names the kernel, if it does.
  virtual std::string obstacleTo(const Launch& /*launch*/) const { return {}; }
  /// How many of its blocks fit a multiprocessor, with so much shared memory in all for each.
  virtual uint32_t residentBlocks(uint64_t /*sharedBytes*/) const { return UINT32_MAX; }

  std::string name;
  std::string engine;
};

/// Runs commands in order, apart from the host and from other queues. Thread-safe.
/// It may be destroyed with work outstanding, which then still runs.
class Queue {
 public:
  /// Takes a command for the queue, and returns its ticket.
  using Sink = std::function<Ticket(Command&&)>;
  /// Sees a command on its way to the sink, and may put others around it.
  using Tap = std::function<Ticket(Command&&, const Sink&)>;

  /// Taps are passed by until a profiler sets this.
  static inline constinit std::atomic<bool> tapsOpen = false;

  virtual ~Queue() = default;

  /// Returns the command's ticket. Tickets count up from 1; ticket 0 is always finished.
  Ticket submit(Command&& command) {
    const Ticket ticket =
        tapsOpen.load(std::memory_order_relaxed) && tap_
            ? tap_(std::move(command), [this](Command&& each) { return append(std::move(each)); })
            : append(std::move(command));
    if (afterSubmit_) {
      afterSubmit_();
    }
    return ticket;
  }
  /// Call it before the queue is used. The action runs on the submitting thread, under no lock.
  void afterEachSubmit(std::function<void()> action) { afterSubmit_ = std::move(action); }
  /// Call it before the queue is used.
  void setTap(Tap tap) { tap_ = std::move(tap); }
  virtual Ticket lastSubmitted() const = 0;
  /// Says that the last command may be waited for, and so must not have to wait for later ones.
  virtual void expectWaiter() {}
  virtual bool finished(Ticket ticket) const = 0;
  /// Returns once the ticket is finished. The caller may be put to work meanwhile.
  virtual void wait(Ticket ticket) = 0;

 private:
  virtual Ticket append(Command&& command) = 0;

  std::function<void()> afterSubmit_;
  Tap tap_;
};

/// What the queues of one context share. After a kernel faults, they skip their launches, copies
/// and fills, but still finish every ticket.
class QueueGroup {
 public:
  virtual ~QueueGroup() = default;

  virtual std::shared_ptr<Queue> createQueue() = 0;
  /// For the runtime's own work, which a profile leaves out. No other queue may wait for it.
  virtual std::shared_ptr<Queue> createPrivateQueue() { return createQueue(); }
  /// The first fault, with the kernel's name in its message. Cheap while there is none.
  virtual std::optional<Error> fault() const = 0;
};

/// Thread-safe. Failures are thrown as Error.
class Device {
 public:
  Device(std::string name, const Capabilities& capabilities)
      : name_(std::move(name)), capabilities_(capabilities) {}
  virtual ~Device() = default;

  /// For people to read.
  const std::string& name() const { return name_; }
  const Capabilities& capabilities() const { return capabilities_; }

  /// Aligned to at least 512, and better to alignmentFor(). Pinned and managed memory has the same
  /// address on the host.
  virtual Address allocate(uint64_t bytes, MemoryKind kind) = 0;
  /// No queue may still be using the memory.
  virtual void free(Address address) = 0;
  /// It may have to ask the system, and so be slow.
  virtual uint64_t freeBytes() const = 0;
  /// A hint that managed memory will next be used by kernels, or by the host.
  virtual void prefetch(Address /*address*/, uint64_t /*bytes*/, bool /*forKernels*/) {}
  /// Lets kernels use the program's own memory at its own address, while the result is held. That
  /// is null if they cannot, or need nothing for it: see Capabilities::reachesHostMemory.
  virtual std::shared_ptr<void> borrow(Address /*address*/, uint64_t /*bytes*/) { return nullptr; }
  /// Null if the device has none. Devices that can reach each other's memory share one.
  virtual VirtualMemory* virtualMemory() { return nullptr; }

  /// How kernels must be compiled for such launches.
  virtual CompileTarget target(const LaunchClass& launches) const = 0;
  /// `name` is for messages. Call it on the launching thread: it may take the dynamic loader's
  /// lock.
  virtual std::shared_ptr<const Kernel> load(const CompiledKernel& compiled, std::string name) = 0;

  /// Where to load the kernels that this device cannot run, or null. This device's queues take
  /// launches of those too, in order and on its memory.
  virtual Device* fallback() const { return nullptr; }

  virtual std::shared_ptr<QueueGroup> createQueueGroup() = 0;

 private:
  std::string name_;
  Capabilities capabilities_;
};

}  // namespace anywarp
