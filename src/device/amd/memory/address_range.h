// The virtual-memory API's parts. They need hasVirtualMemory().
#pragma once

#include <memory>

#include "device/amd/card.h"
#include "device/gpu/hardware.h"

namespace anywarp::amd {

/// Device memory that has no address until a range binds it.
std::unique_ptr<gpu::Buffer> allocateUnbound(const Card& card, uint64_t bytes);
std::unique_ptr<gpu::AddressRange> reserveRange(Peers& peers, uint64_t bytes, uint64_t alignment);

}  // namespace anywarp::amd
