#include "driver/queue.h"

#include <algorithm>
#include <chrono>

#include "driver/failure.h"

namespace simulator {

uint64_t ticksNow() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count() /
         kTickNanoseconds;
}

std::span<std::byte> Queue::reach(uint64_t address, uint64_t bytes, const char* what) const {
  const std::optional<Mapping> pages = card().find(address);
  if (!pages) {
    throw PageFault{address, std::format("{} at {:#x} is not mapped to the GPU", what, address)};
  }
  const uint64_t offset = address - pages->start;
  return {pages->data + offset, std::min(bytes, pages->bytes - offset)};
}

void Queue::read(uint64_t address, std::span<std::byte> bytes, const char* what) const {
  for (uint64_t done = 0; done < bytes.size();) {
    const std::span<std::byte> part = reach(address + done, bytes.size() - done, what);
    std::ranges::copy(part, &bytes[done]);
    done += part.size();
  }
}

std::byte* Queue::reachWhole(uint64_t address, uint64_t bytes, uint64_t alignment,
                             const char* what) const {
  const std::span<std::byte> object = reach(address, bytes, what);
  insist(address % alignment == 0 && object.size() == bytes,
         "{} at {:#x} is misaligned, or crosses the end of its allocation", what, address);
  return object.data();
}

}  // namespace simulator
