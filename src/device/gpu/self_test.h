// A few kernels that drivers are known to get wrong. A kernel's fault is thrown as Error.
#pragma once

#include <string>

#include "device/device.h"
#include "device/driver.h"

namespace anywarp::gpu {

/// Tries warp operations, barriers, long loops and progress between blocks. Returns an
/// Adapter::obstacle, which is empty if all is well.
std::string findMalfunction(Device& device, AdapterKind kind);

/// What an API may leave to the device.
struct Arithmetic {
  bool fusesFloats = false;  // fma rounds once
  bool fusesDoubles = false;
  bool ordersZeros = false;  // in min and max, -0 is less than +0
};

Arithmetic measureArithmetic(Device& device, bool hasDoubles);

/// Whether products of halves and of bytes come out right, with factors from registers and from
/// shared memory. A kernel that cannot be compiled or run counts as wrong.
bool multipliesMatrices(Device& device);

}  // namespace anywarp::gpu
