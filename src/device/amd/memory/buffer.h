#pragma once

#include <memory>

#include "device/amd/card.h"
#include "device/gpu/hardware.h"

namespace anywarp::amd {

/// Memory that has the same address for the program and for each card. It owns nothing.
class Buffer : public gpu::Buffer {
 public:
  Buffer(Address address, uint64_t bytes, hsa_agent_t owner)
      : address_(address), bytes_(bytes), owner_(owner) {}

  Address address() const final { return address_; }
  uint64_t size() const final { return bytes_; }
  std::byte* mapped() const final { return reinterpret_cast<std::byte*>(address_); }
  /// The card, or the processor, that it lies at.
  hsa_agent_t owner() const { return owner_; }

 private:
  Address address_;
  uint64_t bytes_;
  hsa_agent_t owner_;
};

enum class Pool { Device, Host, Arguments };

std::unique_ptr<Buffer> allocate(const Card& card, Pool pool, uint64_t bytes);

/// These two are the program's.
std::unique_ptr<gpu::Chunk> allocateChunk(const Card& card, Pool pool, uint64_t bytes);
/// As gpu::Hardware's.
std::unique_ptr<Buffer> borrow(const Card& card, Address address, uint64_t bytes);

}  // namespace anywarp::amd
