// The virtual-memory API's parts. They need hasVirtualMemory().
#pragma once

#include <memory>

#include "device/amd/card.h"
#include "device/gpu/hardware.h"

namespace anywarp::amd {

/// Device memory that has no address until a range binds it.
std::unique_ptr<gpu::Buffer> allocateUnbound(const Card& card, uint64_t bytes);
/// The file is a dma-buf.
std::unique_ptr<gpu::Buffer> importUnbound(const Card& card, const File& file, uint64_t bytes);
std::unique_ptr<gpu::Chunk> importChunk(const Card& card, const File& file, uint64_t bytes);
std::unique_ptr<gpu::AddressRange> reserveRange(Peers& peers, uint64_t bytes, uint64_t alignment);

}  // namespace anywarp::amd
