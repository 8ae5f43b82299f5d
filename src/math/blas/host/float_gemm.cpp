// A panel of A stays in the first-level cache, while the strips of a block of B pass by from the
// second.
#include "math/blas/host/float_gemm.h"

#include <array>
#include <bit>
#include <cstring>

#include "math/blas/host/strip_sums.h"

namespace anywarp::math {
namespace {

constexpr int64_t kMostDepth = 256;
constexpr int64_t kMostColumns = 64 * kStripColumns;
/// Between a strip's columns. A power of two would put them in the same sets of the cache.
constexpr int64_t kColumnStep = kMostDepth + kLineFloats;

/// A part of a matrix of floats.
struct Floats {
  explicit Floats(const HostMatrix& matrix, int64_t row = 0, int64_t column = 0)
      : data(reinterpret_cast<float*>(matrix.data) + row + column * matrix.leading),
        leading(matrix.leading) {}

  float* data;
  int64_t leading;
};

Prefetcher prefetcherOf(const HostMatrix& matrix) {
  return {Floats(matrix).data, matrix.rows, matrix.columns, matrix.leading};
}

ANYWARP_INLINE inline void packPanel(const View& a, float* panel) {
  const auto [from, leading] = Floats(a.stored);
  const int64_t depth = a.columns();
  const int64_t rows = a.rows();
  const bool alongK = swapsAxes(a.op);
  int64_t k = 0;
  for (; rows == kPanelRows && alongK && k + 4 <= depth; k += 4) {
    transposeRuns(from + k, leading, panel + k * kPanelRows, kPanelRows);
    transposeRuns(from + k + kOctet * leading, leading, panel + k * kPanelRows + kOctet,
                  kPanelRows);
  }
  for (; rows == kPanelRows && !alongK && k < depth; ++k) {
    std::memcpy(panel + k * kPanelRows, from + k * leading, kPanelRows * sizeof(float));
  }
  std::fill(panel + k * kPanelRows, panel + depth * kPanelRows, 0.0F);
  for (; k < depth; ++k) {
    for (int64_t row = 0; row < rows; ++row) {
      panel[k * kPanelRows + row] = alongK ? from[k + row * leading] : from[row + k * leading];
    }
  }
}

/// A strip keeps the order that B has in memory: by columns, or else by rows of six.
template <bool kByRows>
ANYWARP_INLINE inline void packStrips(const View& b, float* strips) {
  constexpr int64_t kAhead = 3;
  const auto [from, leading] = Floats(b.stored);
  const int64_t rest = b.columns() % kStripColumns;
  if (rest != 0) {
    std::fill_n(strips + (b.columns() - rest) * kColumnStep, kStripColumns * kColumnStep, 0.0F);
  }
  constexpr int64_t kPiece = kByRows ? kStripColumns : kLineFloats;
  const int64_t length = b.stored.rows;
  for (int64_t outer = 0; outer < b.stored.columns; ++outer) {
    const float* run = from + outer * leading;
    const float* later = from + std::min(outer + kAhead, b.stored.columns - 1) * leading;
    const auto placeOf = [&](int64_t inner) ANYWARP_INLINE {
      return strips +
             (kByRows ? inner * kColumnStep + outer * kStripColumns : outer * kColumnStep + inner);
    };
    int64_t inner = 0;
    for (; inner + kPiece <= length; inner += kPiece) {
      __builtin_prefetch(later + inner);
      std::memcpy(placeOf(inner), run + inner, kPiece * sizeof(float));
    }
    std::copy(run + inner, run + length, placeOf(inner));
  }
}

/// What becomes of a panel's sums: D = alpha sums + beta C.
struct PanelEnding {
  ANYWARP_INLINE void storeWhole(const StripSums& sums, int64_t left) const {
    const auto placeIn = [&](const Floats& matrix, int64_t index) ANYWARP_INLINE -> Octet& {
      return octetAt(matrix.data + (left + index / 2) * matrix.leading + index % 2 * kOctet);
    };
    if (beta == 0) {
#pragma unroll
      for (int64_t index = 0; index < 2 * kStripColumns; ++index) {
        placeIn(d, index) = alpha * sums[index];
      }
      return;
    }
#pragma unroll
    for (int64_t index = 0; index < 2 * kStripColumns; ++index) {
      placeIn(d, index) = alpha * sums[index] + beta * placeIn(c, index);
    }
  }

  /// The same at an edge.
  [[gnu::noinline]] void storePart(const float* sums, int64_t left, int64_t columns) const {
    for (int64_t column = left; column < left + columns; ++column, sums += kPanelRows) {
      for (int64_t row = 0; row < rows; ++row) {
        const float scaled = alpha * sums[row];
        d.data[row + column * d.leading] =
            beta == 0 ? scaled : scaled + beta * c.data[row + column * c.leading];
      }
    }
  }

  float alpha;
  float beta;
  Floats c;
  Floats d;
  int64_t rows;
};

template <bool kByRows>
ANYWARP_INLINE inline void multiplyPanel(float* panel, const float* strips, int64_t depth,
                                         int64_t columns, const PanelEnding& shared,
                                         Prefetcher nextPanel) {
  const PanelEnding ending = shared;  // no store can change this copy
  for (int64_t left = 0; left < columns; left += kStripColumns) {
    const int64_t width = std::min(kStripColumns, columns - left);
#pragma unroll
    for (int64_t column = 0; column < kStripColumns; ++column) {
      const float* place = ending.d.data + std::min(left + column, columns - 1) * ending.d.leading;
      __builtin_prefetch(place);
      __builtin_prefetch(place + ending.rows - 1);
    }
    const float* strip = strips + left * kColumnStep;
    StripSums sums{};
    addProducts(sums, panel,
                kByRows ? Strip{strip, kStripColumns, 1} : Strip{strip, 1, kColumnStep}, depth,
                [&](int64_t row) ANYWARP_INLINE {
                  nextPanel.step();
                  for (int64_t ahead = 0; ahead < kOctet * kStripColumns; ahead += kLineFloats) {
                    __builtin_prefetch(strip + kStripColumns * (kColumnStep + row) + ahead);
                  }
                });
    if (width == kStripColumns && ending.rows == kPanelRows) {
      ending.storeWhole(sums, left);
    } else {
      const auto edge = std::bit_cast<std::array<float, kPanelRows * kStripColumns>>(sums);
      shared.storePart(edge.data(), left, width);
    }
  }
}

template <bool kByRows>
void multiplyBlocks(Host& host, float alpha, const View& a, const View& b, float beta,
                    const HostMatrix& c, const HostMatrix& d) {
  const int64_t width = evenPiece(d.columns, kMostColumns, kStripColumns);
  const int64_t depth = evenPiece(a.columns(), kMostDepth, kLineFloats);
  // One strip more is only prefetched.
  float* panel =
      Floats(host.temporary(Type::F32, kColumnStep, kPanelRows + width + kStripColumns)).data;
  float* strips = panel + kColumnStep * kPanelRows;
  for (int64_t left = 0; left < d.columns; left += width) {
    for (int64_t first = 0; first < a.columns(); first += depth) {
      const View ofB = b.block(first, left, std::min(depth, a.columns() - first),
                               std::min(width, d.columns - left));
      const auto panelAt = [&](int64_t top) {
        return a.block(top, first, std::min(kPanelRows, d.rows - top), ofB.rows());
      };
      withAvx2([&]() ANYWARP_INLINE { packStrips<kByRows>(ofB, strips); });
      for (int64_t top = 0; top < d.rows; top += kPanelRows) {
        const View ofA = panelAt(top);
        const Floats results(d, top, left);
        const PanelEnding ending{alpha, first == 0 ? beta : 1,
                                 first == 0 ? Floats(c, top, left) : results, results, ofA.rows()};
        const Prefetcher next = top + kPanelRows < d.rows
                                    ? prefetcherOf(panelAt(top + kPanelRows).stored)
                                    : Prefetcher();
        withAvx2([&]() ANYWARP_INLINE { packPanel(ofA, panel); });
        withAvx2([&]() ANYWARP_INLINE {
          multiplyPanel<kByRows>(panel, strips, ofB.rows(), ofB.columns(), ending, next);
        });
      }
    }
  }
}

}  // namespace

bool suitsFloatGemm(const View& a) {
  return a.stored.type == Type::F32 && a.rows() >= kOctet && a.columns() > 0 && hasOnlyAvx2();
}

void multiplyFloats(Host& host, float alpha, const View& a, const View& b, float beta,
                    const HostMatrix& c, const HostMatrix& d) {
  if (Host own = host.withOwnTemporaries(); d.columns > 0) {
    (swapsAxes(b.op) ? multiplyBlocks<true> : multiplyBlocks<false>)(own, alpha, a, b, beta, c, d);
  }
}

}  // namespace anywarp::math
