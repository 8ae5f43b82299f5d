// The inner loop of a product of floats with AVX2. A panel of A has 16 rows, packed by columns, and
// a strip of B has six columns. Their sums take twelve registers.
#pragma once

#include "math/host/octets.h"
#include "math/operands.h"

namespace anywarp::math {

inline constexpr int64_t kPanelRows = 2 * kOctet;
inline constexpr int64_t kStripColumns = 6;

struct Strip {
  const float* data;
  int64_t rowStep;
  int64_t columnStep;
};

/// For each column, its upper and its lower half.
using StripSums = std::array<Octet, 2 * kStripColumns>;

/// Adds to `sums`. It calls `meanwhile(row)` for each eight rows of the strip, to prefetch.
ANYWARP_INLINE inline void addProducts(StripSums& sums, const float* panel, const Strip& strip,
                                       int64_t depth, const auto& meanwhile) {
  const auto addTerms = [&](int64_t k) ANYWARP_INLINE {
    const Octet upper = octetAt(panel + k * kPanelRows);
    const Octet lower = octetAt(panel + k * kPanelRows + kOctet);
#pragma unroll
    for (int64_t column = 0; column < kStripColumns; ++column) {
      const float x = strip.data[k * strip.rowStep + column * strip.columnStep];
      const Octet factor{x, x, x, x, x, x, x, x};
      sums[2 * column] = __builtin_elementwise_fma(upper, factor, sums[2 * column]);
      sums[2 * column + 1] = __builtin_elementwise_fma(lower, factor, sums[2 * column + 1]);
    }
  };
  int64_t k = 0;
  for (; k + kOctet <= depth; k += kOctet) {
    meanwhile(k);
#pragma unroll
    for (int64_t term = 0; term < kOctet; ++term) {
      addTerms(k + term);
    }
  }
#pragma nounroll
  for (; k < depth; ++k) {
    addTerms(k);
  }
}

/// Asks for runs of floats, a cache line at a time.
class Prefetcher {
 public:
  Prefetcher() = default;
  Prefetcher(const float* first, int64_t length, int64_t count, int64_t step)
      : run_(first), length_(length), left_(count), step_(step) {}

  ANYWARP_INLINE void step() {
    if (left_ == 0) {
      return;
    }
    __builtin_prefetch(run_ + place_, 0, 2);
    place_ += kLineFloats;
    if (place_ >= length_) {
      place_ = 0;
      run_ += --left_ > 0 ? step_ : 0;
    }
  }

 private:
  const float* run_ = nullptr;
  int64_t length_ = 0;
  int64_t left_ = 0;
  int64_t step_ = 0;
  int64_t place_ = 0;
};

/// The size of near-equal pieces, in whole units.
inline int64_t evenPiece(int64_t whole, int64_t most, int64_t unit) {
  return piecesOf(piecesOf(whole, piecesOf(whole, most)), unit) * unit;
}

}  // namespace anywarp::math
