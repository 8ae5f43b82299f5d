// Device memory that other processes map.
#pragma once

#include "runtime/memory/allocation.h"
#include "runtime/process_file.h"

namespace anywarp {

struct MemoryHandle {
  ProcessFile file;
  uint64_t offset = 0;
  uint64_t bytes = 0;
  uint64_t pool = 0;  // its number, if the allocation is of one

  auto operator<=>(const MemoryHandle&) const = default;
};

/// The first export of an allocation waits for all work of all contexts.
MemoryHandle exportAllocation(const Allocation& allocation);

/// Opening a handle again gives the same address, and takes one more close.
Address openAllocation(Context& context, const MemoryHandle& handle);
void closeAllocation(Address address);

/// What another process imports a pool from. All pools' memory lies in one file, so the position in
/// that tells which pool is meant.
File exportPool(const MemoryPool& pool);

/// For a pool that was imported from `memory`. The allocation is freed like any of a pool's.
Address importPoolAllocation(const std::shared_ptr<MemoryPool>& pool, const PhysicalMemory& memory,
                             const MemoryHandle& handle);

}  // namespace anywarp
