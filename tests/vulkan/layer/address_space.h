// A device address is a host address less one constant. The host's side of every zone is reserved
// and inaccessible, except where memory is mapped into it, so any other address faults.
#pragma once

#include <cstddef>

#include "profile.h"

namespace pretend {

/// What a shader adds to a device address.
uint64_t hostOffset();

/// Device addresses, for as long as this lives. All devices of a process share the zones.
class AddressRange {
 public:
  /// `flags` are those of a sparse buffer, or 0 for memory.
  AddressRange(uint64_t bytes, uint64_t alignment, VkBufferCreateFlags flags);
  AddressRange(const AddressRange&) = delete;
  AddressRange& operator=(const AddressRange&) = delete;
  ~AddressRange();

  uint64_t start() const { return start_; }
  uint64_t bytes() const { return bytes_; }

 private:
  uint64_t bytes_;
  uint64_t start_ = 0;
  std::byte* host_ = nullptr;
};

inline std::byte* onHost(uint64_t address) {
  return reinterpret_cast<std::byte*>(address + hostOffset());
}

/// Leaves the range reserved.
void makeInaccessible(void* start, uint64_t bytes);

}  // namespace pretend
