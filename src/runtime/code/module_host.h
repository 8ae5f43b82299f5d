#pragma once

#include <memory>

#include "device/kernel_host.h"

namespace anywarp {

class Module;

/// Answers for the kernels of a module when they call the device runtime.
std::shared_ptr<const KernelHost> hostFor(std::weak_ptr<Module> module);

/// Device attributes are numbered by CUDA's headers, which only the API's layer sees. It sets this.
extern uint32_t (*readDeviceAttribute)(int device, int attribute);

}  // namespace anywarp
