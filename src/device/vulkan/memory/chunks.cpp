#include "device/vulkan/memory/chunks.h"

#include <sys/mman.h>

#include <algorithm>
#include <optional>

#include "device/vulkan/memory/sparse_run.h"

namespace anywarp::vulkan {
namespace {

class DeviceChunk : public gpu::Chunk {
 public:
  /// The arguments are those of its buffer.
  template <typename... Arguments>
  explicit DeviceChunk(const MemorySystem& system, Arguments... arguments)
      : buffer_(system.device, std::move(arguments)...),
        claim_(system.addresses.claimFor(buffer_.address(), buffer_.size())) {}

  std::vector<gpu::Segment> segments() const override {
    return {{claim_->start(), buffer_.size(), &buffer_}};
  }

 private:
  Buffer buffer_;
  std::unique_ptr<AddressSpace::Claim> claim_;
};

/// How memory comes to have the host's addresses in the window.
enum class Sharing {
  /// The device is lent the host's pages. These suit any system call, but must stay accessible.
  Lent,
  /// It is lent a second mapping of them. Only a software device takes that, and so it needs
  /// translation as a card does.
  Aliased,
  /// The driver maps its own memory there.
  Placed,
};

Sharing sharingFor(const MemorySystem& system, gpu::Heap heap, uint64_t bytes) {
  const PhysicalDevice& physical = system.device.physical();
  // Lent memory cannot be bound to a sparse buffer.
  const bool needsRun = system.joinsBuffers && bytes > largestBufferOf(physical);
  const bool canLend = physical.facts.importsHostMemory && !needsRun;
  if (physical.facts.placesMappings && (heap == gpu::Heap::Movable || !canLend)) {
    return Sharing::Placed;
  }
  if (!canLend) {
    fail(needsRun ? Status::OutOfMemory : Status::NotSupported,
         "{} has no pinned or managed memory of {} MiB, as its driver lacks "
         "VK_EXT_map_memory_placed. Update that, or use --device cpu.",
         physical.adapter.name, bytes / kMebibyte);
  }
  return physical.facts.traits.hardware ? Sharing::Lent : Sharing::Aliased;
}

struct Unmap {
  uint64_t bytes = 0;

  void operator()(std::byte* start) const { munmap(start, bytes); }
};

class HostChunk : public gpu::Chunk {
 public:
  HostChunk(const MemorySystem& system, uint64_t bytes, Sharing sharing)
      : addresses_(system.addresses), sharing_(sharing), claim_(addresses_.claimInWindow(bytes)) {
    const Address start = claim_->start();
    std::byte* pages =
        sharing == Sharing::Placed ? reinterpret_cast<std::byte*>(start) : mapPagesToLend(bytes);
    const uint64_t most = largestBufferOf(system.device.physical());
    for (uint64_t done = 0; done < bytes; done += most) {
      const std::span piece(pages + done, std::min(bytes - done, most));
      const Buffer& buffer = *buffers_.emplace_back(
          sharing == Sharing::Placed
              ? std::make_unique<Buffer>(system.device, Buffer::Placed{piece})
              : std::make_unique<Buffer>(system.device, Buffer::Lent{piece}));
      addresses_.translate(start + done, piece.size(), buffer.address());
      segments_.push_back({start + done, piece.size(), &buffer, 0, /*onHost=*/true});
    }
    if (buffers_.size() > 1 && system.joinsBuffers) {
      join(system.device, bytes);
    }
  }

  std::vector<gpu::Segment> segments() const override { return segments_; }

  bool canRedirect() const override { return sharing_ != Sharing::Lent && buffers_.size() == 1; }

  void redirect(const gpu::Buffer* buffer) override {
    const gpu::Segment& whole = segments_.front();
    addresses_.translate(whole.start, whole.bytes,
                         (buffer != nullptr ? buffer : whole.buffer)->address());
  }

 private:
  /// The claim takes them away again.
  std::byte* mapPagesToLend(uint64_t bytes) {
    const bool aliased = sharing_ == Sharing::Aliased;
    void* pages = mmap(reinterpret_cast<void*>(claim_->start()), bytes, PROT_READ | PROT_WRITE,
                       MAP_FIXED | MAP_ANONYMOUS | (aliased ? MAP_SHARED : MAP_PRIVATE), -1, 0);
    if (aliased && pages != MAP_FAILED) {
      pages = mremap(pages, 0, bytes, MREMAP_MAYMOVE);
    }
    if (pages == MAP_FAILED) {
      fail(Status::OutOfMemory, "cannot allocate {} MiB of pinned memory.", bytes / kMebibyte);
    }
    alias_ = {aliased ? static_cast<std::byte*>(pages) : nullptr, Unmap{bytes}};
    return static_cast<std::byte*>(pages);
  }

  /// This device's kernels count on an allocation being in one piece.
  void join(LogicalDevice& device, uint64_t bytes) {
    SparseRun& run = run_.emplace(device, bytes);
    for (const gpu::Segment& piece : segments_) {
      run.bind(piece.start - claim_->start(), piece.bytes, static_cast<const Buffer*>(piece.buffer),
               0);
    }
    addresses_.translate(claim_->start(), bytes, run.address());
  }

  AddressSpace& addresses_;
  Sharing sharing_;
  std::unique_ptr<AddressSpace::Claim> claim_;
  std::unique_ptr<std::byte, Unmap> alias_{nullptr, Unmap{}};
  std::vector<std::unique_ptr<Buffer>> buffers_;
  std::optional<SparseRun> run_;
  std::vector<gpu::Segment> segments_;
};

}  // namespace

std::unique_ptr<gpu::Chunk> createChunk(const MemorySystem& system, gpu::Heap heap,
                                        uint64_t bytes) {
  if (heap == gpu::Heap::Device) {
    // Any allocation may be shared later, and by then its memory cannot move.
    return obstacleToSharing(system.device.physical(), /*sparse=*/false).empty()
               ? std::make_unique<DeviceChunk>(system, Buffer::Shared{bytes})
               : std::make_unique<DeviceChunk>(system, bytes, Placement::Device);
  }
  bytes = roundUp(bytes, SparseRun::kBlockBytes);
  return std::make_unique<HostChunk>(system, bytes, sharingFor(system, heap, bytes));
}

std::unique_ptr<gpu::Chunk> importChunk(const MemorySystem& system, File file, uint64_t bytes) {
  return std::make_unique<DeviceChunk>(system, Buffer::Shared{bytes, std::move(file)});
}

}  // namespace anywarp::vulkan
