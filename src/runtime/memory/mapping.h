// CUDA's virtual memory management: the program reserves addresses and maps memory into them.
#pragma once

#include <atomic>
#include <memory>

#include "runtime/memory/allocation.h"

namespace anywarp {

/// As on NVIDIA's GPUs, which programs assume.
inline constexpr uint64_t kMappingGranularity = 2 << 20;

/// The API's CUmemGenericAllocationHandle.
struct MemoryObject {
  VisibleDevice& device;
  std::shared_ptr<PhysicalMemory> memory;
  /// The program's. It has a handle while there are any.
  std::atomic<int> references = 1;
  MemoryCharge charge{device.device(), memory->bytes()};
};

Address reserveAddresses(VisibleDevice& device, uint64_t bytes, uint64_t alignment, Address hint);
void releaseAddresses(Address address, uint64_t bytes);

void mapMemory(Address address, uint64_t bytes, const std::shared_ptr<MemoryObject>& object,
               uint64_t offset);
/// These two take a run of whole mappings.
void unmapMemory(Address address, uint64_t bytes);
void setAccess(Address address, uint64_t bytes, const VisibleDevice& device, Access access);

Access accessAt(Address address, const VisibleDevice& device);
std::shared_ptr<MemoryObject> objectAt(Address address);

struct AddressRange {
  Address base = 0;
  uint64_t bytes = 0;
};

/// The reservation that holds a mapped address.
AddressRange reservationAt(Address address);

}  // namespace anywarp
