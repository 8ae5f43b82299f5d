#include "device/gpu/stream/staging.h"

#include <cstring>
#include <utility>

namespace anywarp::gpu {

const Buffer& StagingBuffer::buffer() {
  if (!buffer_) {
    buffer_ = hardware_.allocateMapped(kBytes);
  }
  return *buffer_;
}

uint64_t StagingBuffer::upload(const void* source, uint64_t bytes) {
  const uint64_t offset = take(bytes);
  std::memcpy(buffer().mapped() + offset, source, bytes);
  return offset;
}

uint64_t StagingBuffer::download(void* destination, uint64_t bytes) {
  const uint64_t offset = take(bytes);
  downloads_.push_back({destination, offset, bytes});
  return offset;
}

void StagingBuffer::finishDownloads() {
  for (const auto [destination, offset, bytes] : downloads_) {
    std::memcpy(destination, buffer().mapped() + offset, bytes);
  }
  downloads_.clear();
}

void StagingBuffer::clear() {
  usedBytes_ = 0;
  downloads_.clear();
}

uint64_t StagingBuffer::take(uint64_t bytes) {
  constexpr uint64_t kAlignment = 256;  // enough for any kernel's arguments
  require(bytes <= room(), "the staging buffer has room");
  return std::exchange(usedBytes_, usedBytes_ + roundUp(bytes, kAlignment));
}

}  // namespace anywarp::gpu
