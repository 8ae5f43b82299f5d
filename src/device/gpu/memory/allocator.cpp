#include "device/gpu/memory/allocator.h"

#include <algorithm>
#include <utility>

#include "device/gpu/memory/pieces.h"
#include "device/host/resources.h"

namespace anywarp::gpu {
namespace {

constexpr uint64_t kUnitBytes = alignmentFor(0);

uint64_t occupiedBy(uint64_t bytes) { return roundUp(std::max<uint64_t>(bytes, 1), kUnitBytes); }

/// The range that a shared chunk has for allocations.
std::pair<Address, uint64_t> usablePart(Address start, uint64_t bytes) {
  return {roundUp(start + Allocator::kMarginBytes, kUnitBytes),
          bytes - 2 * Allocator::kMarginBytes - kUnitBytes};
}

uint64_t sharedChunkBytes(Heap heap) {
  return heap == Heap::Device ? Allocator::kDeviceChunkBytes : Allocator::kHostChunkBytes;
}

Heap heapFor(MemoryKind kind, uint64_t bytes) {
  if (kind == MemoryKind::Managed && bytes >= Allocator::kLeastMovableBytes) {
    return Heap::Movable;
  }
  return kind == MemoryKind::Device ? Heap::Device : Heap::Host;
}

std::unique_ptr<Chunk> joinBuffers(Hardware& hardware, uint64_t bytes) {
  return std::make_unique<JoinedChunk>(
      hardware,
      Pieces(hardware, roundUp(bytes, AddressRange::kBindingBytes), /*wantsExport=*/true));
}

}  // namespace

Address Allocator::allocate(uint64_t bytes, MemoryKind kind) {
  const Heap heap = heapFor(kind, bytes);
  if (heap != Heap::Device && bytes > host::usableMemoryBytes()) {
    fail(Status::OutOfMemory, "cannot allocate {} bytes: the host has {} MiB.", bytes,
         host::usableMemoryBytes() / kMebibyte);
  }
  // The host's memory is scarce once it is pinned, so little of it goes to padding.
  const uint64_t alignment =
      heap == Heap::Device ? alignmentFor(bytes) : std::min(alignmentFor(bytes), kMarginBytes);
  const std::scoped_lock lock(mutex_);
  const bool shares = heap != Heap::Movable && bytes < sharedChunkBytes(heap) / 2;
  Address address = shares ? freeRangesOf(heap).take(occupiedBy(bytes), alignment) : 0;
  if (address == 0) {
    const uint64_t room = heap == Heap::Device ? hardware_.freeBytes() : UINT64_MAX;
    // A driver would give more, and then move memory to and fro. It keeps back enough for this.
    const uint64_t leeway = std::min(spareDeviceBytes_, kDeviceChunkBytes);
    if (bytes > room && bytes - room > leeway) {
      fail(Status::OutOfMemory, "cannot allocate {} bytes: {} of the device's {} MiB are free.",
           bytes, (room + spareDeviceBytes_) / kMebibyte,
           hardware_.specification().capabilities.memoryBytes / kMebibyte);
    }
    address = shares && room >= sharedChunkBytes(heap)
                  ? placeInSharedChunk(heap, occupiedBy(bytes), alignment)
                  : placeInOwnChunk(heap, occupiedBy(bytes), alignment);
  }
  allocations_[address] = bytes;
  spareDeviceBytes_ -= heap == Heap::Device ? occupiedBy(bytes) : 0;
  return address;
}

Address Allocator::placeInSharedChunk(Heap heap, uint64_t bytes, uint64_t alignment) {
  const auto& [start, held] = *addChunk(heap, sharedChunkBytes(heap), /*shared=*/true);
  const auto [begin, usableBytes] = usablePart(start, held.bytes);
  freeRangesOf(heap).add(begin, usableBytes);
  return freeRangesOf(heap).take(bytes, alignment);
}

Address Allocator::placeInOwnChunk(Heap heap, uint64_t bytes, uint64_t alignment) {
  const uint64_t least = roundUp(bytes + alignment + 2 * kMarginBytes, kMarginBytes);
  return roundUp(addChunk(heap, least, /*shared=*/false)->first + kMarginBytes, alignment);
}

Allocator::Chunks::iterator Allocator::addChunk(Heap heap, uint64_t bytes, bool shared) {
  std::unique_ptr<Chunk> chunk =
      heap == Heap::Device && bytes > hardware_.specification().largestBuffer
          ? joinBuffers(hardware_, bytes)
          : hardware_.allocateChunk(heap, bytes);
  const std::vector<Segment> segments = chunk->segments();
  map_.add(segments);
  const Address start = segments.front().start;
  bytes = segments.back().start + segments.back().bytes - start;
  spareDeviceBytes_ += heap == Heap::Device ? bytes : 0;
  return chunks_.emplace(start, HeldChunk{heap, shared, bytes, std::move(chunk)}).first;
}

void Allocator::dropChunk(Chunks::iterator held) {
  map_.remove(held->first, held->second.bytes);
  spareDeviceBytes_ -= held->second.heap == Heap::Device ? held->second.bytes : 0;
  chunks_.erase(held);
}

void Allocator::free(Address address) {
  const std::scoped_lock lock(mutex_);
  const auto allocation = allocations_.extract(address);
  if (!allocation) {
    fail(Status::InvalidValue, "{:#x} is not the start of an allocation.", address);
  }
  const uint64_t occupied = occupiedBy(allocation.mapped());
  const auto found = std::prev(chunks_.upper_bound(address));
  const auto& [start, held] = *found;
  spareDeviceBytes_ += held.heap == Heap::Device ? occupied : 0;
  if (!held.shared) {
    dropChunk(found);
    return;
  }
  FreeRanges& ranges = freeRangesOf(held.heap);
  ranges.add(address, occupied);
  const auto [begin, bytes] = usablePart(start, held.bytes);
  if (!ranges.takeExactly(begin, bytes)) {
    return;
  }
  // The last one stays, or a program that allocates and frees in turn would be slow.
  const auto isAlike = [&](const auto& other) {
    return other.second.shared && other.second.heap == held.heap;
  };
  if (std::ranges::count_if(chunks_, isAlike) == 1) {
    ranges.add(begin, bytes);
  } else {
    dropChunk(found);
  }
}

uint64_t Allocator::freeBytes() const {
  const std::scoped_lock lock(mutex_);
  return std::min(hardware_.freeBytes() + spareDeviceBytes_,
                  hardware_.specification().capabilities.memoryBytes);
}

Chunk* Allocator::movableChunk(Address address, uint64_t bytes) const {
  const std::scoped_lock lock(mutex_);
  const auto allocation = allocations_.find(address);
  if (allocation == allocations_.end() || bytes < allocation->second) {
    return nullptr;
  }
  const HeldChunk& held = std::prev(chunks_.upper_bound(address))->second;
  return held.heap == Heap::Movable && held.chunk->canRedirect() ? held.chunk.get() : nullptr;
}

Allocator::Backing Allocator::backingOf(Address address) const {
  const std::scoped_lock lock(mutex_);
  const auto& [start, held] = *std::prev(chunks_.upper_bound(address));
  if (const auto* joined = dynamic_cast<const JoinedChunk*>(held.chunk.get())) {
    return {start, joined->pieces().buffers()};
  }
  return {start, {held.chunk->segments().front().buffer}};
}

}  // namespace anywarp::gpu
