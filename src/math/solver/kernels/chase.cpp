#include "math/solver/kernels/chase.h"

#include "math/blas/kernels/elementwise.h"
#include "math/blas/kernels/product.h"
#include "math/solver/kernels/parameters.h"

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kChasePtx[]{
#embed "solver/chase.ptx" suffix(, 0)
};

/// A diamond's place is its first row, in widths of the band.
int64_t placesOfDiamonds(int64_t order) { return piecesOf(order - 1, kBandWidth); }

}  // namespace

BandReduction::BandReduction(const Stream& stream, const Batch& matrix, bool hermitian,
                             Wanted wanted)
    : stream_(stream),
      order_(matrix.rows),
      storage_(stream, matrix, ChaseParameters::kDiagonals, order_ + kBandWidth),
      left_(stream, matrix, order_ + kBandWidth, wanted.q ? order_ : 0),
      right_(stream, matrix, order_ + kBandWidth, wanted.p ? order_ : 0) {
  const TemporaryBatch progress(stream, Type::I32, order_, 1, matrix.count);
  const ChaseParameters given{matrix.elements,          band().elements,   left_.elements,
                              right_.elements,          progress.elements, matrix.count,
                              static_cast<int>(order_), hermitian};
  clearBatch(stream, progress);
  launch(stream, {kChasePtx, "takeBand", matrix.type()}, storage_.blocks(), given);
  launch(stream, {kChasePtx, "chase", matrix.type()}, {(order_ - 1) * matrix.count, 1, kBandWidth},
         given);
}

// Each column of the storage starts one row lower than the last.
Batch BandReduction::band() const {
  Batch band = storage_.block(kBandWidth, 0, order_, order_);
  band.elements.columnStep -= 1;
  return band;
}

int64_t BandReduction::paddedRows(int64_t order) {
  return (placesOfDiamonds(order) + 1) * kBandWidth;
}

// The diamond of group g at place p comes after its group's at p - 1, and after the next group's
// that overlap it. So those with the same p - 2g are a wave, and their rows follow each other.
void BandReduction::apply(const Batch& reflectors, const Batch& c) const {
  constexpr int64_t kSide = DiamondParameters::kSide;
  static_assert(kSide <= BatchProduct::kMostRowsInPlace);
  const int64_t places = c.isEmpty() ? 0 : placesOfDiamonds(order_);
  const TemporaryBatch diamonds(stream_, c, kSide, kSide * piecesOf(places, 2));
  for (int64_t wave = 1 - places; wave < places; ++wave) {
    const int64_t group = std::max<int64_t>(-wave, 0);
    const int64_t place = wave + 2 * group;
    const int64_t count = piecesOf(places - place, 2);
    launch(
        stream_, {kChasePtx, "formDiamonds", c.type()}, {count, c.count, kSide},
        DiamondParameters{reflectors.elements, diamonds.elements, c.count, static_cast<int>(order_),
                          static_cast<int>(group), static_cast<int>(place)});
    const Batch rows = c.block(place * kBandWidth, 0, kSide, c.columns);
    const int64_t step = kSide * c.elements.rowStep;
    BatchProduct{.a = diamonds.left(kSide).transposed(),
                 .b = rows,
                 .d = rows,
                 .pieces = {count, kSide * diamonds.elements.columnStep, step, step},
                 .inPlace = true}
        .launch(stream_);
  }
}

}  // namespace anywarp::math
