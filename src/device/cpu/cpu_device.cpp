#include "device/cpu/cpu_device.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>

#include "device/cpu/launch/kernel_object.h"
#include "device/cpu/launch/launch_job.h"
#include "device/cpu/memory/guarded_memory.h"
#include "device/cpu/memory/memory_budget.h"
#include "device/cpu/memory/virtual_memory.h"
#include "device/cpu/queue.h"
#include "device/host/resources.h"
#include "device/host/thread_pool.h"
#include "support/bytes.h"
#include "support/settings.h"
#include "support/sizes.h"

namespace anywarp::cpu {
namespace {

constexpr uint64_t kAllocationAlignment = 512;

/// The most that any GPU offers, so that no program asks for more.
constexpr uint32_t kMaxSharedBytes = 227 << 10;

/// What the host may write lies apart, so that device memory can be moved between processes while
/// only the queues stand still.
template <bool kHostVisible>
Arena& arena() {
  static Arena* const instance = [] {
    auto* created = new Arena(host::usableMemoryBytes(), kAllocationAlignment);
    const auto unlock = [] { arena<kHostVisible>().mutex().unlock(); };
    pthread_atfork([] { arena<kHostVisible>().mutex().lock(); }, unlock, unlock);
    return created;
  }();
  return *instance;
}

MemoryBudget& budget() {
  static MemoryBudget* const instance = [] {
    auto* created = new MemoryBudget(arena<false>(), arena<true>());
    const auto unlock = [] { budget().mutex().unlock(); };
    pthread_atfork([] { budget().mutex().lock(); }, unlock, unlock);
    return created;
  }();
  return *instance;
}

const host::ProcessorDescription& processor() {
  static const auto* const description = new host::ProcessorDescription(host::describeProcessor());
  return *description;
}

Capabilities capabilitiesOfHost() {
  // Under `ulimit -v`, the pool fits itself into what the arenas leave.
  const uint64_t memoryBytes = arena<false>().capacity();
  arena<true>();
  const uint32_t threads = host::ThreadPool::instance().threads();
  // Programs cut their work by this number.
  const uint32_t multiprocessors = settings().deterministic ? kDeterministicWidth : threads;
  return {
      .memoryBytes = memoryBytes,
      .multiprocessors = multiprocessors,
      .clockKilohertz = 1'000'000,  // %clock counts nanoseconds
      .cacheBytes = static_cast<uint32_t>(
          std::max<int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE), kMebibyte) * multiprocessors),
      .maxSharedBytesPerBlock = kMaxSharedBytes,
      .fastSharedBytes = kMaxSharedBytes,
      .maxResidentBlocks = kPromptlyResidentBlocks,
      .maxClusterBlocks = kMaxClusterBlocks,
      .launchesCooperatively = true,
      .copiesTensors = true,
      .runsSideBySide = true,
      .reachesHostMemory = true,
      .sharesAllocations = true,
      .exportsPhysicalMemory = true,
      .awaitsCode = true,
      .metersWork = true,
  };
}

class CpuDevice : public Device {
 public:
  CpuDevice() : Device(processor().name, capabilitiesOfHost()) {}

  Address allocate(uint64_t bytes, MemoryKind kind) override {
    Arena& arena = kind == MemoryKind::Device ? memory_ : hostVisible_;
    // Under --check, freed memory is held back, and given up only when the arena is full.
    const uint64_t heldBack = settings().check ? std::min(bytes, kQuarantineBytes) : 0;
    Address address = 0;
    if (budget().hasRoomFor(bytes - heldBack)) {
      address = allocateGuarded(arena, bytes, alignmentFor(bytes));
      if (address == 0) {  // under `ulimit -v`, the other arena may hold the addresses
        (kind == MemoryKind::Device ? hostVisible_ : memory_).trim();
        address = allocateGuarded(arena, bytes, alignmentFor(bytes));
      }
    }
    if (address == 0) {
      fail(Status::OutOfMemory, "cannot allocate {} bytes: {} of the device's {} MiB are free.",
           bytes, freeBytes() / kMebibyte, memory_.capacity() / kMebibyte);
    }
    return address;
  }

  void free(Address address) override {
    if (!freeGuarded(memory_, address) && !freeGuarded(hostVisible_, address)) {
      fail(Status::InvalidValue, "{:#x} is not the start of an allocation.", address);
    }
  }

  uint64_t freeBytes() const override { return budget().freeBytes(); }

  VirtualMemory* virtualMemory() override {
    static VirtualMemory* const instance = createVirtualMemory(memory_, budget()).release();
    return instance;
  }

  CompileTarget target(const LaunchClass& launches) const override {
    const Dim3 blockSize = launches.block;
    const Settings& chosen = settings();
    CompileOptions options{chosen.cpu, processor().identity, chosen.engine};
    options.checked = chosen.check;
    if (chosen.engine != EngineChoice::Thread) {
      options.layout = warpLayoutOf(blockSize.x, blockSize.y, blockSize.z, launches.smallGrid);
    }
    return {kBackend, encode(options)};
  }

  std::shared_ptr<const Kernel> load(const CompiledKernel& compiled, std::string name) override {
    return loadKernelObject(compiled, std::move(name));
  }

  std::shared_ptr<QueueGroup> createQueueGroup() override { return cpu::createQueueGroup(); }

 private:
  Arena& memory_ = arena<false>();
  Arena& hostVisible_ = arena<true>();
};

}  // namespace

std::unique_ptr<Device> createDevice() { return std::make_unique<CpuDevice>(); }

std::string describeCores() {
  const uint32_t threads = host::ThreadPool::instance().threads();
  return formatted("{} thread{}, {}", threads, threads == 1 ? "" : "s", processor().vectors);
}

}  // namespace anywarp::cpu
