#include "memory/private_memory.h"

#include <algorithm>
#include <cstring>

#include "machine/fault.h"
#include "machine/registers.h"

namespace simulator {

void PrivateMemory::grow(uint64_t offset, unsigned bytes, Random& random) {
  if (offset >= limit_ || offset + bytes > limit_) {
    misuse(std::to_string(bytes) + " bytes at " + std::to_string(static_cast<int64_t>(offset)) +
           " are outside the " + std::to_string(limit_) + " bytes of scratch of a work-item");
  }
  const uint64_t stride = std::min(limit_, 2 * offset + 128);
  std::vector<std::byte> larger(kMostLanes * stride);
  random.fill(larger);
  for (unsigned lane = 0; stride_ != 0 && lane < kMostLanes; ++lane) {
    std::memcpy(&larger[lane * stride], &bytes_[lane * stride_], stride_);
  }
  bytes_ = std::move(larger);
  stride_ = stride;
}

}  // namespace simulator
