#include "device/vulkan/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "support/sizes.h"

namespace anywarp::vulkan {
namespace {

constexpr uint64_t kAlignment = 512;
constexpr uint64_t kGranuleBytes = uint64_t{1} << kGranuleBits;
constexpr uint64_t kWindowBytes = kWindowGranules * kGranuleBytes;
constexpr uint64_t kDeviceChunkBytes = 64 * kMebibyte;
/// Unused at both ends of a chunk. It also keeps a slight over-read harmless, as on NVIDIA's cards.
constexpr uint64_t kMargin = kTranslationMargin;

void* mapNothing(Address address, uint64_t bytes, int flags) {
  return mmap(reinterpret_cast<void*>(address), bytes, PROT_NONE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

/// Far from the host's other memory, so that few values look as if they pointed into it.
Address reserveWindow() {
  constexpr Address kHint = Address{0x2A} << 40;
  void* start = mapNothing(kHint, kWindowBytes + kGranuleBytes, 0);
  if (start == MAP_FAILED) {
    fail(Status::OutOfMemory,
         "cannot reserve {} GiB of addresses for pinned memory. Raise ulimit -v.",
         kWindowBytes >> 30);
  }
  return roundUp(reinterpret_cast<Address>(start), kGranuleBytes);
}

/// The range that a chunk has for allocations.
std::pair<Address, uint64_t> usablePart(Address start, uint64_t bytes) {
  return {roundUp(start + kMargin, kAlignment), bytes - 2 * kMargin - kAlignment};
}

}  // namespace

void FreeRanges::add(Address begin, uint64_t bytes) {
  if (const auto next = byAddress_.find(begin + bytes); next != byAddress_.end()) {
    bytes += next->second;
    takeExactly(next->first, next->second);
  }
  if (auto previous = byAddress_.lower_bound(begin); previous != byAddress_.begin()) {
    if (const auto [start, size] = *--previous; start + size == begin) {
      takeExactly(start, size);
      begin = start;
      bytes += size;
    }
  }
  byAddress_[begin] = bytes;
  bySize_.emplace(bytes, begin);
}

Address FreeRanges::take(uint64_t bytes) {
  const auto best = bySize_.lower_bound({bytes, 0});
  if (best == bySize_.end()) {
    return 0;
  }
  const auto [size, begin] = *best;
  takeExactly(begin, size);
  if (size > bytes) {
    add(begin + bytes, size - bytes);
  }
  return begin;
}

bool FreeRanges::takeExactly(Address begin, uint64_t bytes) {
  return bySize_.erase({bytes, begin}) != 0 && byAddress_.erase(begin) != 0;
}

Memory::Memory(const Gpu& gpu)
    : gpu_(gpu),
      translations_(gpu, (kWindowGranules + 1) * sizeof(uint64_t), Placement::Both),
      window_(reserveWindow()) {
  std::memset(translations_.mapped(), 0, translations_.size());
  unmappedWindow_.add(window_, kWindowBytes);
}

Address Memory::allocate(uint64_t bytes, MemoryKind kind) {
  const Adapter& adapter = gpu_.adapter();
  const bool onDevice = kind == MemoryKind::Device;
  if (bytes > adapter.largestAllocation - kGranuleBytes) {
    fail(Status::OutOfMemory,
         "cannot allocate {} bytes: the Vulkan driver gives at most {} MiB in one piece.", bytes,
         (adapter.largestAllocation - kGranuleBytes) / kMebibyte);
  }
  if (onDevice && bytes > freeBytes()) {
    fail(Status::OutOfMemory, "cannot allocate {} bytes: {} of the device's {} MiB are free.",
         bytes, freeBytes() / kMebibyte, adapter.description.memoryBytes / kMebibyte);
  }
  bytes = roundUp(std::max<uint64_t>(bytes, 1), kAlignment);
  const std::scoped_lock lock(mutex_);
  FreeRanges& ranges = onDevice ? freeOnDevice_ : freeInWindow_;
  Address address = ranges.take(bytes);
  if (address == 0) {
    const uint64_t least = bytes + 2 * kMargin + kAlignment;
    if (onDevice) {
      addDeviceChunk(std::max(roundUp(least, kMargin), kDeviceChunkBytes));
    } else {
      addWindowChunk(roundUp(least, kGranuleBytes));
    }
    address = ranges.take(bytes);
  }
  allocations_[address] = bytes;
  usedDeviceBytes_ += onDevice ? bytes : 0;
  return address;
}

void Memory::addDeviceChunk(uint64_t bytes) {
  auto buffer = std::make_unique<Buffer>(gpu_, bytes, Placement::Device);
  const Address start = buffer->address();
  addChunk(start, {std::move(buffer)});
}

void Memory::addWindowChunk(uint64_t bytes) {
  const Description& description = gpu_.adapter().description;
  if (!description.importsHostMemory) {
    fail(Status::NotSupported,
         "{} has no pinned or managed memory, as it lacks VK_EXT_external_memory_host. Use "
         "--device cpu.",
         description.name);
  }
  const Address start = unmappedWindow_.take(bytes);
  Chunk chunk{.inWindow = true};
  try {
    // A software device is lent a second mapping, so that it too needs translation, and tests it.
    const bool aliased = !description.traits.hardware;
    void* memory =
        start == 0 ? MAP_FAILED
                   : mmap(reinterpret_cast<void*>(start), bytes, PROT_READ | PROT_WRITE,
                          MAP_FIXED | MAP_ANONYMOUS | (aliased ? MAP_SHARED : MAP_PRIVATE), -1, 0);
    if (aliased && memory != MAP_FAILED) {
      void* second = mremap(memory, 0, bytes, MREMAP_MAYMOVE);
      chunk.alias = second != MAP_FAILED ? second : nullptr;
    }
    if (memory == MAP_FAILED) {
      fail(Status::OutOfMemory, "cannot allocate {} MiB of pinned memory.", bytes / kMebibyte);
    }
    chunk.buffer = std::make_unique<Buffer>(
        gpu_,
        std::span(static_cast<std::byte*>(chunk.alias != nullptr ? chunk.alias : memory), bytes));
  } catch (...) {
    unmap(start, bytes, chunk.alias);
    throw;
  }
  translate(start, bytes, chunk.buffer->address());
  addChunk(start, std::move(chunk));
}

void Memory::unmap(Address start, uint64_t bytes, void* alias) {
  if (alias != nullptr) {
    munmap(alias, bytes);
  }
  if (start != 0) {
    mapNothing(start, bytes, MAP_FIXED);
    unmappedWindow_.add(start, bytes);
  }
}

void Memory::addChunk(Address start, Chunk chunk) {
  const auto [begin, bytes] = usablePart(start, chunk.buffer->size());
  (chunk.inWindow ? freeInWindow_ : freeOnDevice_).add(begin, bytes);
  chunks_[start] = std::move(chunk);
}

void Memory::translate(Address start, uint64_t bytes, uint64_t deviceAddress) {
  auto* table = reinterpret_cast<uint64_t*>(translations_.mapped());
  std::fill_n(table + (start - window_) / kGranuleBytes, bytes / kGranuleBytes,
              deviceAddress - start);
}

void Memory::free(Address address) {
  const std::scoped_lock lock(mutex_);
  const auto allocation = allocations_.extract(address);
  if (!allocation) {
    fail(Status::InvalidValue, "{:#x} is not the start of an allocation.", address);
  }
  const auto found = std::prev(chunks_.upper_bound(address));
  const Address start = found->first;
  const bool inWindow = found->second.inWindow;
  const uint64_t chunkBytes = found->second.buffer->size();
  FreeRanges& ranges = inWindow ? freeInWindow_ : freeOnDevice_;
  ranges.add(address, allocation.mapped());
  usedDeviceBytes_ -= inWindow ? 0 : allocation.mapped();

  // The last small chunk stays, or a program that allocates and frees in turn would be slow.
  const auto isAlike = [&](const auto& other) { return other.second.inWindow == inWindow; };
  const bool stays =
      chunkBytes <= kDeviceChunkBytes && std::ranges::count_if(chunks_, isAlike) == 1;
  const auto [begin, bytes] = usablePart(start, chunkBytes);
  if (!stays && ranges.takeExactly(begin, bytes)) {
    void* alias = found->second.alias;
    chunks_.erase(found);
    unmap(inWindow ? start : 0, chunkBytes, alias);
  }
}

uint64_t Memory::freeBytes() const {
  const std::scoped_lock lock(mutex_);
  const uint64_t total = gpu_.adapter().description.memoryBytes;
  return total - std::min(total, usedDeviceBytes_);
}

Location Memory::locate(Address address) const {
  const std::scoped_lock lock(mutex_);
  const auto next = chunks_.upper_bound(address);
  if (next == chunks_.begin()) {
    return {};
  }
  const auto& [start, chunk] = *std::prev(next);
  return address - start < chunk.buffer->size()
             ? Location{chunk.buffer->handle(), address - start, chunk.inWindow}
             : Location{};
}

bool Memory::isNearWindow(uint64_t value) const {
  return value - (window_ - kWindowBytes) < 3 * kWindowBytes;
}

}  // namespace anywarp::vulkan
