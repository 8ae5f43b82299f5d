#pragma once

#include <memory>
#include <vector>

#include "device/device.h"
#include "device/gpu/hardware.h"

namespace anywarp::gpu {

/// Adds an allocator and streams to the hardware. The device lives as long as the process.
Device& createDevice(std::unique_ptr<Hardware> hardware, Device* fallback = nullptr);

/// The same for cards that can reach each other's memory, and any that one of them has mapped.
std::vector<Device*> createPeers(std::vector<std::unique_ptr<Hardware>> cards, Device* fallback);

}  // namespace anywarp::gpu
