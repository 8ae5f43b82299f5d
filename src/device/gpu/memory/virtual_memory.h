#pragma once

#include <memory>

#include "device/gpu/memory/allocator.h"
#include "device/virtual_memory.h"

namespace anywarp::gpu {

/// It does not enforce access rights.
std::unique_ptr<VirtualMemory> createVirtualMemory(Hardware& hardware, AddressMap& map,
                                                   const Allocator& allocator);

}  // namespace anywarp::gpu
