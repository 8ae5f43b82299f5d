#pragma once

#include <memory>

#include "device/vulkan/memory/address_ranges.h"

namespace anywarp::vulkan {

/// As Hardware::allocateChunk().
std::unique_ptr<gpu::Chunk> createChunk(const MemorySystem& system, gpu::Heap heap, uint64_t bytes);
/// As Hardware's.
std::unique_ptr<gpu::Chunk> importChunk(const MemorySystem& system, File file, uint64_t bytes);

}  // namespace anywarp::vulkan
