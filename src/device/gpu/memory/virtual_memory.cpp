#include "device/gpu/memory/virtual_memory.h"

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>

#include "device/gpu/memory/pieces.h"
#include "device/gpu/memory/shared_allocations.h"
#include "support/process_wide.h"

namespace anywarp::gpu {
namespace {

class GpuMemory : public PhysicalMemory {
 public:
  GpuMemory(Hardware& hardware, AddressMap& map, uint64_t bytes, bool exportable)
      : hardware_(hardware),
        map_(map),
        pieces_(hardware, bytes, exportable),
        exportable_(exportable) {}

  GpuMemory(Hardware& hardware, AddressMap& map, File parcel)
      : hardware_(hardware),
        map_(map),
        pieces_(hardware, Parcel::readFrom(parcel, hardware)),
        exportable_(true),
        parcel_(std::move(parcel)) {
    map.noteSharing();
  }

  uint64_t bytes() const override { return pieces_.bytes(); }
  bool isExportable() const override { return exportable_; }

  /// Programs ask for exportable memory just in case, so only the export may fail.
  int descriptor() const override {
    const std::scoped_lock lock(mutex_);
    if (exportable_ && !parcel_) {
      expectSharing(hardware_, "mapped memory",
                    hardware_.specification().sharing.obstacleForBuffers);
      map_.noteSharing();
      parcel_ = Parcel::of(hardware_, pieces_.buffers(), 0).seal();
    }
    return parcel_.descriptor();
  }

  const Pieces& pieces() const { return pieces_; }

 private:
  const Hardware& hardware_;
  AddressMap& map_;
  Pieces pieces_;
  bool exportable_;
  mutable std::mutex mutex_;
  mutable File parcel_;
};

/// One card may map its memory into a range that its peer has reserved.
struct Reservations {
  using ByEnd = std::map<Address, std::unique_ptr<AddressRange>>;

  std::mutex mutex;
  ByEnd byEnd;
};

class GpuVirtualMemory : public VirtualMemory {
 public:
  GpuVirtualMemory(Hardware& hardware, AddressMap& map, const Allocator& allocator)
      : hardware_(hardware), map_(map), shared_(hardware, map, allocator) {}

  uint64_t pageBytes() const override { return AddressRange::kBindingBytes; }

  Address reserve(uint64_t bytes, uint64_t alignment, Address /*hint*/) override {
    std::unique_ptr<AddressRange> range = hardware_.reserve(bytes, alignment);
    const Address start = range->start();
    const std::scoped_lock lock(mutex_);
    rangesByEnd_[start + bytes] = std::move(range);
    return start;
  }

  void release(Address address, uint64_t bytes) override {
    const std::scoped_lock lock(mutex_);
    rangesByEnd_.erase(address + bytes);
  }

  std::shared_ptr<PhysicalMemory> create(uint64_t bytes, bool exportable) override {
    if (const uint64_t free = hardware_.freeBytes(); bytes > free) {
      fail(Status::OutOfMemory, "cannot create {} bytes of device memory: {} are free.", bytes,
           free);
    }
    return std::make_shared<GpuMemory>(hardware_, map_, bytes, exportable);
  }

  void map(Address address, uint64_t bytes, const PhysicalMemory& memory,
           uint64_t offset) override {
    forEachRange(address, bytes, [&](AddressRange& range, Address start, uint64_t length) {
      map_.add(static_cast<const GpuMemory&>(memory).pieces().bindTo(range, start, length,
                                                                     offset + (start - address)));
    });
  }

  void unmap(Address address, uint64_t bytes) override {
    map_.remove(address, bytes);
    forEachRange(address, bytes, &AddressRange::unbind);
  }

  void protect(Address /*address*/, uint64_t /*bytes*/, Access /*access*/) override {}

  std::shared_ptr<PhysicalMemory> import(File file) override {
    expectSharing(hardware_, "its memory", hardware_.specification().sharing.obstacleForChunks);
    if (Directory::isOne(file)) {
      return std::make_shared<Directory>(std::move(file));
    }
    return std::make_shared<GpuMemory>(hardware_, map_, std::move(file));
  }

  const PhysicalMemory& sharedAllocations() override { return shared_.directory(); }

  std::unique_ptr<SharedAllocation> share(Address address, uint64_t bytes) override {
    return shared_.share(address, bytes);
  }

  std::unique_ptr<OpenAllocation> open(const PhysicalMemory& allocations, uint64_t offset,
                                       uint64_t bytes) override {
    return shared_.open(allocations, offset, bytes);
  }

 private:
  /// A mapping may cross from one reservation into its neighbour.
  void forEachRange(Address address, uint64_t bytes,
                    const std::function<void(AddressRange&, Address, uint64_t)>& visit) {
    const std::scoped_lock lock(mutex_);
    for (const Address end = address + bytes; address < end;) {
      const auto& [rangeEnd, range] = *rangesByEnd_.upper_bound(address);
      const uint64_t length = std::min(end, rangeEnd) - address;
      visit(*range, address, length);
      address += length;
    }
  }

  Hardware& hardware_;
  AddressMap& map_;
  SharedAllocations shared_;
  std::mutex& mutex_ = processWide<Reservations>().mutex;
  Reservations::ByEnd& rangesByEnd_ = processWide<Reservations>().byEnd;
};

}  // namespace

std::unique_ptr<VirtualMemory> createVirtualMemory(Hardware& hardware, AddressMap& map,
                                                   const Allocator& allocator) {
  return std::make_unique<GpuVirtualMemory>(hardware, map, allocator);
}

}  // namespace anywarp::gpu
