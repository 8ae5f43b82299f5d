// How anywarp-nvcc and the loader agree on whose turn it is.
#pragma once

namespace anywarp {

/// Set to 1, it has the loader leave one run of nvcc alone.
inline constexpr const char* kPlainNvccVariable = "ANYWARP_PLAIN_NVCC";

}  // namespace anywarp
