#include "device/gpu/allocator.h"

#include <algorithm>
#include <utility>

namespace anywarp::gpu {
namespace {

constexpr uint64_t kAlignment = 512;
constexpr uint64_t kOverheadBytes = 2 * Allocator::kMarginBytes + kAlignment;

/// The range that a chunk has for allocations.
std::pair<Address, uint64_t> usablePart(Address start, const Buffer& buffer) {
  return {roundUp(start + Allocator::kMarginBytes, kAlignment), buffer.size() - kOverheadBytes};
}

}  // namespace

Address Allocator::allocate(uint64_t bytes, MemoryKind kind) {
  const Specification& limits = hardware_.specification();
  const Heap heap = kind == MemoryKind::Device ? Heap::Device : Heap::Host;
  if (bytes > limits.largestAllocation) {
    fail(Status::OutOfMemory,
         "cannot allocate {} bytes: the {} driver gives at most {} MiB in one piece.", bytes,
         limits.api, limits.largestAllocation / kMebibyte);
  }
  if (heap == Heap::Device && bytes > freeBytes()) {
    fail(Status::OutOfMemory, "cannot allocate {} bytes: {} of the device's {} MiB are free.",
         bytes, freeBytes() / kMebibyte, limits.capabilities.memoryBytes / kMebibyte);
  }
  bytes = roundUp(std::max<uint64_t>(bytes, 1), kAlignment);
  const std::scoped_lock lock(mutex_);
  Address address = freeRangesOf(heap).take(bytes);
  if (address == 0) {
    addChunkFor(heap, bytes);
    address = freeRangesOf(heap).take(bytes);
  }
  allocations_[address] = bytes;
  usedDeviceBytes_ += heap == Heap::Device ? bytes : 0;
  return address;
}

void Allocator::addChunkFor(Heap heap, uint64_t bytes) {
  const uint64_t least = roundUp(bytes + kOverheadBytes, kMarginBytes);
  // Pinned memory is scarce, so none is taken ahead of need.
  Chunk chunk =
      hardware_.allocateChunk(heap, heap == Heap::Device ? std::max(least, kChunkBytes) : least);
  const auto [begin, usableBytes] = usablePart(chunk.start, *chunk.buffer);
  freeRangesOf(heap).add(begin, usableBytes);
  chunks_[chunk.start] = {heap, std::move(chunk.buffer)};
}

void Allocator::free(Address address) {
  const std::scoped_lock lock(mutex_);
  const auto allocation = allocations_.extract(address);
  if (!allocation) {
    fail(Status::InvalidValue, "{:#x} is not the start of an allocation.", address);
  }
  const auto found = std::prev(chunks_.upper_bound(address));
  const auto& [start, chunk] = *found;
  FreeRanges& ranges = freeRangesOf(chunk.heap);
  ranges.add(address, allocation.mapped());
  usedDeviceBytes_ -= chunk.heap == Heap::Device ? allocation.mapped() : 0;

  // The last small chunk stays, or a program that allocates and frees in turn would be slow.
  const auto isAlike = [&](const auto& other) { return other.second.heap == chunk.heap; };
  const bool stays =
      chunk.buffer->size() <= kChunkBytes && std::ranges::count_if(chunks_, isAlike) == 1;
  const auto [begin, bytes] = usablePart(start, *chunk.buffer);
  if (!stays && ranges.takeExactly(begin, bytes)) {
    chunks_.erase(found);
  }
}

uint64_t Allocator::freeBytes() const {
  const std::scoped_lock lock(mutex_);
  const uint64_t total = hardware_.specification().capabilities.memoryBytes;
  return total - std::min(total, usedDeviceBytes_);
}

Location Allocator::locate(Address address) const {
  const std::scoped_lock lock(mutex_);
  const auto next = chunks_.upper_bound(address);
  if (next == chunks_.begin()) {
    return {};
  }
  const auto& [start, chunk] = *std::prev(next);
  return address - start < chunk.buffer->size()
             ? Location{chunk.buffer.get(), address - start, chunk.heap == Heap::Host}
             : Location{};
}

}  // namespace anywarp::gpu
