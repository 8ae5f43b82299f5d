#pragma once

#include <memory>

#include "device/device.h"
#include "device/gpu/hardware.h"

namespace anywarp::gpu {

/// Adds an allocator and streams to the hardware. The device lives as long as the process.
Device& createDevice(std::unique_ptr<Hardware> hardware, Device* fallback = nullptr);

}  // namespace anywarp::gpu
