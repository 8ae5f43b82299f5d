#pragma once

#include <memory>
#include <string>

#include "device/device.h"

namespace anywarp::cpu {

/// All CPU devices of a process share its memory and one pool of threads.
std::unique_ptr<Device> createDevice();

/// Such as "8 threads, AVX2".
std::string describeCores();

}  // namespace anywarp::cpu
