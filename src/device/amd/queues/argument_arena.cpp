#include "device/amd/queues/argument_arena.h"

#include <algorithm>

namespace anywarp::amd {

std::byte* ArgumentArena::add(std::span<const std::byte> bytes, uint64_t leastBytes) {
  constexpr uint64_t kAlignment = 128;
  const uint64_t size = roundUp(std::max<uint64_t>(bytes.size(), leastBytes), kAlignment);
  if (size > kBlockBytes) {
    fail(Status::OutOfResources,
         "a kernel's parameters and variables take {} bytes, of at most {}.", size, kBlockBytes);
  }
  if (usedBytes_ % kBlockBytes + size > kBlockBytes) {
    usedBytes_ = roundUp(usedBytes_, kBlockBytes);
  }
  if (usedBytes_ / kBlockBytes == blocks_.size()) {
    blocks_.push_back(allocate(card_, Pool::Arguments, kBlockBytes));
  }
  std::byte* const place = blocks_[usedBytes_ / kBlockBytes]->mapped() + usedBytes_ % kBlockBytes;
  usedBytes_ += size;
  std::ranges::copy(bytes, place);
  return place;
}

}  // namespace anywarp::amd
