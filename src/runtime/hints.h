#pragma once

#include <array>
#include <cstddef>
#include <map>

namespace anywarp {

/// Tuning attributes for NVIDIA's hardware, by their number in the API. They change no result, and
/// are kept only to be read back.
using Hints = std::map<int, std::array<std::byte, 64>>;

}  // namespace anywarp
