#pragma once

#include <memory>

#include "device/gpu/hardware.h"
#include "device/gpu/memory/address_map.h"
#include "device/virtual_memory.h"

namespace anywarp::gpu {

/// It neither shares memory with other processes, nor enforces access rights.
std::unique_ptr<VirtualMemory> createVirtualMemory(Hardware& hardware, AddressMap& map);

/// A chunk of Heap::Device that is larger than a buffer can be.
std::unique_ptr<Chunk> joinBuffers(Hardware& hardware, uint64_t bytes);

}  // namespace anywarp::gpu
