#pragma once

#include "device/device.h"

namespace anywarp::gpu {

/// How many times as fast as `other` a device is: the geometric mean for a kernel that multiplies
/// and adds, and one that streams memory. They run in turns, for about half a second in all.
double speedAgainst(Device& device, Device& other);

}  // namespace anywarp::gpu
