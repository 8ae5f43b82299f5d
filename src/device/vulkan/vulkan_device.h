#pragma once

#include <memory>

#include "device/device.h"
#include "device/vulkan/description.h"

namespace anywarp::vulkan {

/// The loader's devices, in its order. This loads every driver into the process.
std::vector<Description> describeAdapters();

/// Opens one of those. Kernels are compiled for `traits`, which the self-test, or a test, has made
/// of its description's. The device must never be destroyed.
std::unique_ptr<Device> createDevice(size_t index, const Traits& traits);

}  // namespace anywarp::vulkan
