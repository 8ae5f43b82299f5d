// The matrix cores of any GPU, as data.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace anywarp::gpu {

enum class MatrixElement : uint8_t { F16, F32, S8, U8, S32, U32, Bf16, Tf32, F64, E4m3, E5m2 };

constexpr uint32_t bytesOf(MatrixElement element) {
  constexpr std::array<uint32_t, 11> kBytes{2, 4, 1, 1, 4, 4, 2, 4, 8, 1, 1};
  return kBytes.at(static_cast<size_t>(element));
}

/// One product that the device has: m by k times k by n, plus m by n. Its sums wrap round.
struct MatrixUnit {
  uint32_t m = 0;  // each is a power of two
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
