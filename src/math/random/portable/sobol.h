// Sobol's sequence, with the direction numbers of Joe and Kuo, "Constructing Sobol sequences with
// better two-dimensional projections" (2008).
#pragma once

#include <array>
#include <cstdint>

namespace anywarp::math {

inline constexpr int64_t kSobolDimensions = 20000;

/// The sequence of 32 bits has the upper halves.
struct SobolDimension {
  /// Scrambling is Matousek's: a random triangular map of the digits, and a random shift.
  SobolDimension(int64_t index, bool scrambled);

  std::array<uint64_t, 64> directions{};
  uint64_t shift = 0;
};

}  // namespace anywarp::math
