// Ordinary allocations that other processes open by an IPC handle. A handle is only bytes, so the
// process that owns the memory has a thread that hands out the descriptors of its chunk.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "device/gpu/memory/allocator.h"
#include "device/virtual_memory.h"

namespace anywarp::gpu {

/// Stands for a process's VirtualMemory::sharedAllocations(). It is a file with the name of that
/// thread's socket, and an allocation's offset in it is its address in that process.
class Directory : public PhysicalMemory {
 public:
  explicit Directory(File file) : file_(std::move(file)) {}

  static bool isOne(const File& file);

  /// Nothing can be mapped from it.
  uint64_t bytes() const override { return 0; }
  bool isExportable() const override { return true; }
  int descriptor() const override { return file_.descriptor(); }

 private:
  File file_;
};

/// As VirtualMemory's. Thread-safe, and never destroyed.
class SharedAllocations {
 public:
  SharedAllocations(Hardware& hardware, AddressMap& map, const Allocator& allocator)
      : hardware_(hardware), map_(map), allocator_(allocator) {}

  const Directory& directory();
  std::unique_ptr<SharedAllocation> share(Address address, uint64_t bytes);
  std::unique_ptr<OpenAllocation> open(const PhysicalMemory& directory, uint64_t offset,
                                       uint64_t bytes);

 private:
  class Entry;

  void serve();
  void answer(const File& connection);

  Hardware& hardware_;
  AddressMap& map_;
  const Allocator& allocator_;
  std::mutex mutex_;
  std::unique_ptr<Directory> directory_;
  File listener_;
  std::map<Address, uint64_t> sizes_;  // of those that are shared
};

}  // namespace anywarp::gpu
