#pragma once

#include "image/image.h"

namespace anywarp {

/// Adds the device-side functions of CUDA's that the units call and that the runtime defines.
image::Units withDeviceFunctions(image::Units units);

}  // namespace anywarp
