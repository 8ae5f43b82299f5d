// Eight floats in a register, for code that runs under withAvx2().
#pragma once

#include <array>
#include <cstdint>

#include "math/host/vectorized.h"

namespace anywarp::math {

inline constexpr int64_t kOctet = 8;
inline constexpr int64_t kLineFloats = 16;

using Octet [[gnu::vector_size(32), gnu::aligned(4)]] = float;

// NOLINTNEXTLINE(readability-non-const-parameter): callers write through the result.
ANYWARP_INLINE inline Octet& octetAt(float* place) { return *reinterpret_cast<Octet*>(place); }
ANYWARP_INLINE inline const Octet& octetAt(const float* place) {
  return *reinterpret_cast<const Octet*>(place);
}

/// Of eight runs that lie `step` apart: the first elements, then the second, third and fourth.
ANYWARP_INLINE inline std::array<Octet, 4> acrossRuns(const float* first, int64_t step) {
  using Quad [[gnu::vector_size(16), gnu::aligned(4)]] = float;
  std::array<Octet, 4> in{};
  for (int64_t run = 0; run < 4; ++run) {
    in[run] = __builtin_shufflevector(*reinterpret_cast<const Quad*>(first + run * step),
                                      *reinterpret_cast<const Quad*>(first + (run + 4) * step), 0,
                                      1, 2, 3, 4, 5, 6, 7);
  }
  const Octet early = __builtin_shufflevector(in[0], in[1], 0, 8, 1, 9, 4, 12, 5, 13);
  const Octet earlyRest = __builtin_shufflevector(in[2], in[3], 0, 8, 1, 9, 4, 12, 5, 13);
  const Octet late = __builtin_shufflevector(in[0], in[1], 2, 10, 3, 11, 6, 14, 7, 15);
  const Octet lateRest = __builtin_shufflevector(in[2], in[3], 2, 10, 3, 11, 6, 14, 7, 15);
  return {__builtin_shufflevector(early, earlyRest, 0, 1, 8, 9, 4, 5, 12, 13),
          __builtin_shufflevector(early, earlyRest, 2, 3, 10, 11, 6, 7, 14, 15),
          __builtin_shufflevector(late, lateRest, 0, 1, 8, 9, 4, 5, 12, 13),
          __builtin_shufflevector(late, lateRest, 2, 3, 10, 11, 6, 7, 14, 15)};
}

/// The same into four runs that lie `toStep` apart.
ANYWARP_INLINE inline void transposeRuns(const float* from, int64_t step, float* to,
                                         int64_t toStep) {
  for (const Octet& across : acrossRuns(from, step)) {
    octetAt(to) = across;
    to += toStep;
  }
}

}  // namespace anywarp::math
