#pragma once

#include <string_view>

#include "device/device.h"

namespace anywarp::gpu {

/// A launch of a kernel of our own, whose one parameter is `memory`. `ptx` has only that kernel.
Launch launchOfTrial(Device& device, std::string_view ptx, Dim3 grid, Dim3 block, Address memory);

}  // namespace anywarp::gpu
