// The matrix cores of any GPU, as data.
#pragma once

#include <cstdint>

namespace anywarp::gpu {

enum class MatrixElement : uint8_t { F16, F32, S8, U8, S32, U32 };

constexpr uint32_t bytesOf(MatrixElement element) {
  if (element == MatrixElement::S8 || element == MatrixElement::U8) {
    return 1;
  }
  return element == MatrixElement::F16 ? 2 : 4;
}

/// One product that the device has: m by k times k by n, plus m by n. Its sums wrap round.
struct MatrixUnit {
  uint32_t m = 0;  // each is a power of two, from 8 on
  uint32_t n = 0;
  uint32_t k = 0;
  MatrixElement a = MatrixElement::F16;
  MatrixElement b = MatrixElement::F16;
  MatrixElement sum = MatrixElement::F32;
  /// Matrices are padded to multiples of this. Tests raise it, to run what larger units need.
  uint32_t granule = 1;

  void fields(auto& visit) { visit(m, n, k, a, b, sum, granule); }
};

/// Fragments pass through this much of a block's fast memory at most, and mostly through half.
inline constexpr uint32_t kMostStagingBytes = 16 << 10;

}  // namespace anywarp::gpu
