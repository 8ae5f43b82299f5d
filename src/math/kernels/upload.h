#pragma once

#include <span>

#include "math/stream.h"

namespace anywarp::math {

/// Stores a small table, of whole words, in the stream's turn. It travels in kernels' parameters:
/// a copy from the host's memory could wait, and a graph would not keep its source.
void upload(const Stream& stream, std::span<const std::byte> table, Address destination);

}  // namespace anywarp::math
