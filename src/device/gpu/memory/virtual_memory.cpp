#include "device/gpu/memory/virtual_memory.h"

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>

#include "support/process_wide.h"

namespace anywarp::gpu {
namespace {

[[noreturn]] void refuseSharing(const Hardware& hardware) {
  fail(Status::NotSupported, "{} cannot share its memory with another process. Use --device cpu.",
       hardware.specification().name);
}

/// As many buffers as its size takes.
class Pieces : public PhysicalMemory {
 public:
  Pieces(Hardware& hardware, uint64_t bytes, bool exportable)
      : hardware_(hardware), bytes_(bytes), exportable_(exportable) {
    for (uint64_t done = 0; done < bytes; done += pieceBytes()) {
      buffers_.push_back(hardware.allocateOnDevice(std::min(bytes - done, pieceBytes())));
    }
  }

  uint64_t bytes() const override { return bytes_; }

  /// Programs ask for exportable memory just in case, so only the export fails.
  int descriptor() const override {
    if (exportable_) {
      refuseSharing(hardware_);
    }
    return -1;
  }

  std::vector<Segment> bindTo(AddressRange& range, Address address, uint64_t bytes,
                              uint64_t offset) const {
    std::vector<Segment> segments;
    for (uint64_t done = 0; done < bytes;) {
      const uint64_t within = (offset + done) % pieceBytes();
      const uint64_t length = std::min(bytes - done, pieceBytes() - within);
      std::ranges::copy(
          range.bind(address + done, length, *buffers_[(offset + done) / pieceBytes()], within),
          std::back_inserter(segments));
      done += length;
    }
    return segments;
  }

 private:
  uint64_t pieceBytes() const { return hardware_.specification().largestBuffer; }

  const Hardware& hardware_;
  uint64_t bytes_;
  bool exportable_;
  std::vector<std::unique_ptr<Buffer>> buffers_;
};

class JoinedChunk : public Chunk {
 public:
  JoinedChunk(Hardware& hardware, uint64_t bytes)
      : memory_(hardware, bytes, /*exportable=*/false),
        range_(hardware.reserve(bytes, AddressRange::kBindingBytes)),
        segments_(memory_.bindTo(*range_, range_->start(), bytes, 0)) {}

  std::vector<Segment> segments() const override { return segments_; }

 private:
  Pieces memory_;
  std::unique_ptr<AddressRange> range_;
  std::vector<Segment> segments_;
};

/// One card may map its memory into a range that its peer has reserved.
struct Reservations {
  using ByEnd = std::map<Address, std::unique_ptr<AddressRange>>;

  std::mutex mutex;
  ByEnd byEnd;
};

class GpuVirtualMemory : public VirtualMemory {
 public:
  GpuVirtualMemory(Hardware& hardware, AddressMap& map) : hardware_(hardware), map_(map) {}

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
    return std::make_shared<Pieces>(hardware_, bytes, exportable);
  }

  void map(Address address, uint64_t bytes, const PhysicalMemory& memory,
           uint64_t offset) override {
    forEachRange(address, bytes, [&](AddressRange& range, Address start, uint64_t length) {
      map_.add(static_cast<const Pieces&>(memory).bindTo(range, start, length,
                                                         offset + (start - address)));
    });
  }

  void unmap(Address address, uint64_t bytes) override {
    map_.remove(address, bytes);
    forEachRange(address, bytes, &AddressRange::unbind);
  }

  void protect(Address /*address*/, uint64_t /*bytes*/, Access /*access*/) override {}

  std::shared_ptr<PhysicalMemory> import(File /*file*/) override { refuseSharing(hardware_); }
  const PhysicalMemory& sharedAllocations() override { refuseSharing(hardware_); }
  std::unique_ptr<SharedAllocation> share(Address /*address*/, uint64_t /*bytes*/) override {
    refuseSharing(hardware_);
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
  std::mutex& mutex_ = processWide<Reservations>().mutex;
  Reservations::ByEnd& rangesByEnd_ = processWide<Reservations>().byEnd;
};

}  // namespace

std::unique_ptr<VirtualMemory> createVirtualMemory(Hardware& hardware, AddressMap& map) {
  return std::make_unique<GpuVirtualMemory>(hardware, map);
}

std::unique_ptr<Chunk> joinBuffers(Hardware& hardware, uint64_t bytes) {
  return std::make_unique<JoinedChunk>(hardware, roundUp(bytes, AddressRange::kBindingBytes));
}

}  // namespace anywarp::gpu
