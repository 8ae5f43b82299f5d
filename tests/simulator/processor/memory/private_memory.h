// A wave's scratch memory. Nobody else may see it, so it lies here and not in the queue's
// allocation, and only as much exists as the wave has reached.
#pragma once

#include <cstdint>
#include <vector>

#include "machine/random.h"

namespace simulator {

class PrivateMemory {
 public:
  void reset(uint64_t address, uint32_t bytesPerLane) {
    address_ = address;
    limit_ = bytesPerLane;
    stride_ = 0;
  }

  /// Where the wave's registers must say that it is.
  uint64_t address() const { return address_; }

  /// The result lasts until the next call.
  std::byte* at(unsigned lane, uint64_t offset, unsigned bytes, Random& random) {
    if (offset >= stride_ || offset + bytes > stride_) {
      grow(offset, bytes, random);
    }
    return &bytes_[lane * stride_ + offset];
  }

 private:
  void grow(uint64_t offset, unsigned bytes, Random& random);

  uint64_t address_ = 0;
  uint64_t limit_ = 0;
  uint64_t stride_ = 0;
  std::vector<std::byte> bytes_;
};

}  // namespace simulator
