#pragma once

#include <link.h>

namespace anywarp::loader {

/// JAX passes over its CUDA plug-in unless Python finds NVIDIA's device file. Once that plug-in is
/// opened, Python's own calls of stat() find one, in this process alone.
void showDeviceFileIfWanted(const link_map& opened);

}  // namespace anywarp::loader
