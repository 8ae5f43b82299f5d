#pragma once

#include <cstddef>
#include <memory>

namespace anywarp::math {

struct TemporaryReturner {
  size_t bytes;

  void operator()(std::byte* memory) const;
};

using Temporary = std::unique_ptr<std::byte, TemporaryReturner>;

/// Aligned for any vector. Large blocks are kept for the next operation, as the C library would
/// hand their pages back, and faulting them in again can cost a fifth of a matrix product.
Temporary allocateTemporary(size_t bytes);

}  // namespace anywarp::math
