// NVML's handles. Its queries leave CUDA uninitialized, so that a program can still fork after
// them, and they ignore CUDA_VISIBLE_DEVICES, as NVIDIA's do.
#pragma once

#include <vector>

#include "device/device.h"
#include "nvml_api.h"

namespace anywarp::nvml {

/// These throw Status::NotInitialized before nvmlInit.
std::vector<Device*> devices();
/// Several indices may stand for one Device.
int indexOf(nvmlDevice_t handle);
Device& deviceFor(nvmlDevice_t handle);

}  // namespace anywarp::nvml
