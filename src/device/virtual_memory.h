// Addresses and memory managed apart from each other, and memory shared between processes.
#pragma once

#include <memory>

#include "device/command.h"
#include "support/file.h"

namespace anywarp {

/// Memory with no address. It lasts while it is held or mapped.
class PhysicalMemory {
 public:
  virtual ~PhysicalMemory() = default;

  virtual uint64_t bytes() const = 0;
  virtual bool isExportable() const = 0;
  /// What another process imports it from. Negative unless it is exportable. It throws if the
  /// device cannot export it after all.
  virtual int descriptor() const = 0;
};

/// An ordinary allocation that other processes can map, for as long as this is held.
class SharedAllocation {
 public:
  virtual ~SharedAllocation() = default;

  /// Where it starts in VirtualMemory::sharedAllocations().
  virtual uint64_t offset() const = 0;
};

/// Another process's shared allocation, which has addresses here for as long as this is held.
class OpenAllocation {
 public:
  virtual ~OpenAllocation() = default;

  virtual Address address() const = 0;
};

enum class Access { None, Read, ReadWrite };

/// Addresses, sizes and offsets are multiples of pageBytes(). Thread-safe.
class VirtualMemory {
 public:
  virtual ~VirtualMemory() = default;

  virtual uint64_t pageBytes() const = 0;

  /// Starts at `hint` if it can.
  virtual Address reserve(uint64_t bytes, uint64_t alignment, Address hint) = 0;
  virtual void release(Address address, uint64_t bytes) = 0;

  virtual std::shared_ptr<PhysicalMemory> create(uint64_t bytes, bool exportable) = 0;
  virtual std::shared_ptr<PhysicalMemory> import(File file) = 0;

  /// Into a reservation, with no access.
  virtual void map(Address address, uint64_t bytes, const PhysicalMemory& memory,
                   uint64_t offset) = 0;
  virtual void unmap(Address address, uint64_t bytes) = 0;
  virtual void protect(Address address, uint64_t bytes, Access access) = 0;

  /// The exportable memory that holds all of this process's shared allocations.
  virtual const PhysicalMemory& sharedAllocations() = 0;
  /// Takes any allocation of MemoryKind::Device. No queue of any device may run meanwhile.
  virtual std::unique_ptr<SharedAllocation> share(Address address, uint64_t bytes) = 0;
  /// `allocations` is imported from a process's sharedAllocations(). The range need not be whole
  /// pages.
  virtual std::unique_ptr<OpenAllocation> open(const PhysicalMemory& allocations, uint64_t offset,
                                               uint64_t bytes) = 0;
};

}  // namespace anywarp
