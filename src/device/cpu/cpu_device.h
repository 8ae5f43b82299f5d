#pragma once

#include <memory>

#include "device/device.h"

namespace anywarp::cpu {

/// All CPU devices of a process share its memory and one pool of threads.
std::unique_ptr<Device> createDevice();

}  // namespace anywarp::cpu
