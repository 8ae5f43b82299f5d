// Finds a kernel's name in the code object that the loader has put in the GPU's memory.
#pragma once

#include <string>

#include "memory/pages.h"

namespace simulator {

/// Empty if it cannot be found.
std::string kernelName(Pages& pages, uint64_t descriptor);

}  // namespace simulator
