#include "device/vulkan/window.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>

#include "device/gpu/allocator.h"
#include "support/sizes.h"

namespace anywarp::vulkan {
namespace {

constexpr uint64_t kWindowBytes = gpu::kWindowGranules * Window::kGranuleBytes;
static_assert(gpu::Allocator::kMarginBytes >= gpu::kTranslationMargin);

void* mapNothing(Address address, uint64_t bytes, int flags) {
  return mmap(reinterpret_cast<void*>(address), bytes, PROT_NONE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

/// Far from the host's other memory, so that few values look as if they pointed into it.
Address reserveWindow() {
  constexpr Address kHint = Address{0x2A} << 40;
  void* start = mapNothing(kHint, kWindowBytes + Window::kGranuleBytes, 0);
  if (start == MAP_FAILED) {
    fail(Status::OutOfMemory,
         "cannot reserve {} GiB of addresses for pinned memory. Raise ulimit -v.",
         kWindowBytes >> 30);
  }
  return roundUp(reinterpret_cast<Address>(start), Window::kGranuleBytes);
}

/// Memory in a part of the window, for as long as this lives.
class HostPages {
 public:
  /// With `aliased`, the device is lent a second mapping of them.
  HostPages(gpu::FreeRanges& unmapped, uint64_t bytes, bool aliased)
      : unmapped_(unmapped), start_(unmapped.take(bytes)), bytes_(bytes) {
    void* memory =
        start_ == 0 ? MAP_FAILED
                    : mmap(reinterpret_cast<void*>(start_), bytes, PROT_READ | PROT_WRITE,
                           MAP_FIXED | MAP_ANONYMOUS | (aliased ? MAP_SHARED : MAP_PRIVATE), -1, 0);
    if (memory == MAP_FAILED) {
      release();
      fail(Status::OutOfMemory, "cannot allocate {} MiB of pinned memory.", bytes / kMebibyte);
    }
    alias_ = aliased ? mremap(memory, 0, bytes, MREMAP_MAYMOVE) : MAP_FAILED;
  }
  HostPages(const HostPages&) = delete;
  HostPages& operator=(const HostPages&) = delete;
  ~HostPages() { release(); }

  Address start() const { return start_; }
  std::span<std::byte> toLend() const {
    return {alias_ != MAP_FAILED ? static_cast<std::byte*>(alias_)
                                 : reinterpret_cast<std::byte*>(start_),
            bytes_};
  }

 private:
  void release() {
    if (alias_ != MAP_FAILED) {
      munmap(alias_, bytes_);
    }
    if (start_ != 0) {
      mapNothing(start_, bytes_, MAP_FIXED);
      unmapped_.add(start_, bytes_);
    }
  }

  gpu::FreeRanges& unmapped_;
  Address start_;
  uint64_t bytes_;
  void* alias_ = MAP_FAILED;
};

/// The pages are the first base, so that they outlast the buffer.
class WindowBuffer : public HostPages, public Buffer {
 public:
  // A software device gets an alias, so that it too needs translation, and tests it.
  WindowBuffer(const LogicalDevice& device, gpu::FreeRanges& unmapped, uint64_t bytes)
      : HostPages(unmapped, bytes, /*aliased=*/!device.traits().hardware),
        Buffer(device, toLend()) {}
};

}  // namespace

Window::Window(const LogicalDevice& device)
    : device_(device),
      translations_(device, (gpu::kWindowGranules + 1) * sizeof(uint64_t), Placement::Both),
      start_(reserveWindow()) {
  std::memset(translations_.mapped(), 0, translations_.size());
  unmapped_.add(start_, kWindowBytes);
}

gpu::Chunk Window::allocateChunk(uint64_t bytes) {
  if (!device_.physical().facts.importsHostMemory) {
    fail(Status::NotSupported,
         "{} has no pinned or managed memory, as it lacks VK_EXT_external_memory_host. Use "
         "--device cpu.",
         device_.physical().adapter.name);
  }
  auto buffer = std::make_unique<WindowBuffer>(device_, unmapped_, roundUp(bytes, kGranuleBytes));
  const Address chunkStart = buffer->start();
  auto* table = reinterpret_cast<uint64_t*>(translations_.mapped());
  std::fill_n(table + (chunkStart - start_) / kGranuleBytes, buffer->size() / kGranuleBytes,
              buffer->address() - chunkStart);
  return {chunkStart, std::move(buffer)};
}

bool Window::isNear(uint64_t value) const {
  return value - (start_ - kWindowBytes) < 3 * kWindowBytes;
}

}  // namespace anywarp::vulkan
