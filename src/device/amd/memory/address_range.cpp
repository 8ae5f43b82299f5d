#include "device/amd/memory/address_range.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>
#include <optional>

#include "device/amd/memory/buffer.h"
#include "device/amd/memory/dma_buffer.h"

namespace anywarp::amd {
namespace {

class MemoryHandle {
 public:
  MemoryHandle(const Agent& card, uint64_t bytes) {
    check(
        rocr().hsa_amd_vmem_handle_create(card.devicePool, bytes, MEMORY_TYPE_PINNED, 0, &handle_),
        "create device memory");
  }
  MemoryHandle(const MemoryHandle&) = delete;
  MemoryHandle& operator=(const MemoryHandle&) = delete;
  ~MemoryHandle() { rocr().hsa_amd_vmem_handle_release(handle_); }

  File exportFile() const {
    int descriptor = -1;
    check(rocr().hsa_amd_vmem_export_shareable_handle(&descriptor, handle_, 0),
          "export device memory");
    return File(descriptor);
  }

 private:
  hsa_amd_vmem_alloc_handle_t handle_{};
};

/// It lasts while it is bound.
struct Backing {
  Backing(const Card& card, uint64_t bytes)
      : home(&card.agent),
        handle(std::in_place, card.agent, bytes),
        memory(card.peers, handle->exportFile()) {}
  Backing(const Card& card, const File& imported) : memory(card.peers, imported) {}

  const Agent* home = nullptr;  // another process's memory may lie on any card
  std::optional<MemoryHandle> handle;
  DmaBuffer memory;
};

class UnboundMemory final : public Buffer {
 public:
  UnboundMemory(const Card& card, uint64_t bytes, std::shared_ptr<const Backing> backing)
      : Buffer(0, bytes, card.agent.handle), backing(std::move(backing)) {}

  File exportFile() const override {
    require(backing->handle.has_value(), "imported memory is passed on in the parcel it came in");
    return backing->handle->exportFile();
  }

  std::shared_ptr<const Backing> backing;
};

class Binding final : public Buffer {
 public:
  Binding(Placement& placement, Address address, uint64_t bytes, const UnboundMemory& memory,
          uint64_t offset)
      : Buffer(address, bytes, memory.owner()),
        placement_(placement),
        backing_(memory.backing),
        offset_(offset) {
    backing_->memory.map(address, bytes, offset);
    placement_.add(address, bytes, backing_->home);
  }
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;
  ~Binding() override {
    placement_.remove(address());
    backing_->memory.unmap(address(), size(), offset_);
  }

 private:
  Placement& placement_;
  std::shared_ptr<const Backing> backing_;
  uint64_t offset_;
};

/// ROCr takes the cards' addresses from the host's, and so leaves these alone.
class ReservedRange final : public gpu::AddressRange {
 public:
  ReservedRange(Placement& placement, uint64_t bytes, uint64_t alignment)
      : placement_(placement),
        paddedBytes_(std::max(bytes + alignment, bytes)),
        padded_(mmap(nullptr, paddedBytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                     -1, 0)),
        start_(roundUp(reinterpret_cast<Address>(padded_), alignment)) {
    if (padded_ == MAP_FAILED) {
      fail(Status::OutOfMemory, "cannot reserve {} bytes of addresses: {}.", bytes,
           std::strerror(errno));
    }
  }
  ReservedRange(const ReservedRange&) = delete;
  ReservedRange& operator=(const ReservedRange&) = delete;
  ~ReservedRange() override {
    bindings_.clear();
    munmap(padded_, paddedBytes_);
  }

  Address start() const override { return start_; }

  std::vector<gpu::Segment> bind(Address address, uint64_t bytes, const gpu::Buffer& memory,
                                 uint64_t offset) override {
    auto binding = std::make_unique<Binding>(placement_, address, bytes,
                                             static_cast<const UnboundMemory&>(memory), offset);
    return {{address, bytes, (bindings_[address] = std::move(binding)).get()}};
  }

  void unbind(Address address, uint64_t bytes) override {
    bindings_.erase(bindings_.lower_bound(address), bindings_.lower_bound(address + bytes));
  }

 private:
  Placement& placement_;
  uint64_t paddedBytes_;
  void* padded_;
  Address start_;
  std::map<Address, std::unique_ptr<Binding>> bindings_;
};

class ImportedChunk final : public gpu::Chunk {
 public:
  ImportedChunk(const Card& card, const File& file, uint64_t bytes)
      : range_(card.peers.placement, bytes, gpu::AddressRange::kBindingBytes),
        segments_(range_.bind(range_.start(), bytes, *importUnbound(card, file, bytes), 0)) {}

  std::vector<gpu::Segment> segments() const override { return segments_; }

 private:
  ReservedRange range_;
  std::vector<gpu::Segment> segments_;
};

}  // namespace

std::unique_ptr<gpu::Buffer> allocateUnbound(const Card& card, uint64_t bytes) {
  return std::make_unique<UnboundMemory>(card, bytes, std::make_shared<Backing>(card, bytes));
}

std::unique_ptr<gpu::Buffer> importUnbound(const Card& card, const File& file, uint64_t bytes) {
  return std::make_unique<UnboundMemory>(card, bytes, std::make_shared<Backing>(card, file));
}

std::unique_ptr<gpu::Chunk> importChunk(const Card& card, const File& file, uint64_t bytes) {
  return std::make_unique<ImportedChunk>(card, file, bytes);
}

std::unique_ptr<gpu::AddressRange> reserveRange(Peers& peers, uint64_t bytes, uint64_t alignment) {
  return std::make_unique<ReservedRange>(peers.placement, bytes, alignment);
}

}  // namespace anywarp::amd
