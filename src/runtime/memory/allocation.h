// Every range of memory that CUDA knows about, in one address space for all devices.
#pragma once

#include <map>
#include <memory>
#include <shared_mutex>
#include <span>

#include "device/usage.h"
#include "device/virtual_memory.h"
#include "runtime/platform.h"

namespace anywarp {

class Advice;
class GraphMemory;
class MemoryPool;

/// Memory from a device, given back on destruction.
class DeviceBuffer {
 public:
  DeviceBuffer(Device& device, uint64_t bytes, MemoryKind kind)
      : device_(device),
        address_(device.allocate(bytes, kind)),
        bytes_(bytes),
        charge_(device, kind == MemoryKind::Pinned ? 0 : bytes) {}
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;
  ~DeviceBuffer() {
    sharing = nullptr;
    device_.free(address_);
  }

  Address address() const { return address_; }
  uint64_t bytes() const { return bytes_; }

  /// Set once it has been exported to other processes.
  std::unique_ptr<SharedAllocation> sharing;

 private:
  Device& device_;
  Address address_;
  uint64_t bytes_;
  MemoryCharge charge_;
};

/// Which call made an allocation, and so which call may free it.
enum class Origin { Allocated, Registered, Variable, Pool, Graph, Mapped, Imported };

struct Allocation {
  Address base = 0;
  uint64_t bytes = 0;
  MemoryKind kind = MemoryKind::Device;
  Origin origin = Origin::Allocated;
  VisibleDevice* device = nullptr;
  Context* context = nullptr;  // null if it outlives contexts
  unsigned flags = 0;          // as the program gave them
  std::shared_ptr<DeviceBuffer> buffer;
  std::shared_ptr<MemoryPool> pool;        // Origin::Pool
  std::weak_ptr<GraphMemory> graphMemory;  // Origin::Graph
  std::shared_ptr<void> mapping;           // Origin::Imported, or see Device::borrow()
  uint64_t id = 0;                         // never reused
  std::shared_ptr<Advice> advice;          // MemoryKind::Managed
  mutable bool alwaysSynchronous = false;  // see synchronousOperations()

  /// Whether the synchronous copies and fills that touch it wait, even those on the device alone.
  std::atomic_ref<bool> synchronousOperations() const { return std::atomic_ref(alwaysSynchronous); }

  bool contains(Address address, uint64_t count) const {
    return address >= base && address - base <= bytes && count <= bytes - (address - base);
  }
};

class AllocationTable {
 public:
  /// Throws Status::AlreadyRegistered if the range overlaps another.
  void add(Allocation allocation);
  /// The allocation that holds the address, or null.
  std::shared_ptr<const Allocation> find(Address address) const;
  /// Returns null if no allocation starts there.
  std::shared_ptr<const Allocation> remove(Address base);
  void removeOwnedBy(const Context& context);

 private:
  mutable std::shared_mutex mutex_;
  std::map<Address, std::shared_ptr<const Allocation>> byBase_;
  uint64_t lastId_ = 0;
};

AllocationTable& allocations();

Address allocateMemory(Context& context, uint64_t bytes, MemoryKind kind, unsigned flags = 0);
/// Whether a launch's parameters do. Only a device that reaches the host's memory can use it.
bool pointsIntoRegisteredMemory(std::span<const std::byte> parameters);

/// Whether it is cudaFree's or cudaFreeAsync's to free.
bool isFreeable(const Allocation& allocation);
/// Waits for the work that may be using the allocation.
void waitForUsers(const Allocation& allocation);
/// Follows that wait, once the memory is freed: reports a fault or a skipped launch in that work.
void throwIfUsersFailed(const Allocation& allocation);
/// Frees it in the way that its origin asks for. All but a pool's memory is waited for.
void freeMemory(const Allocation& allocation);

}  // namespace anywarp
