#include "math/blas/kernels/scaled_product.h"

#include "math/blas/kernels/elementwise.h"
#include "math/blas/kernels/product.h"

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kScaledProductPtx[]{
#embed "blas/scaled_product.ptx" suffix(, 0)
};

/// It holds each element, times any scale that cannot wait for the sum.
Type widerTypeFor(const MatrixCores& cores, const Scaling& scaling) {
  const auto modeOf = [](const FactorScales& scales) {
    return scales.changesAlongSums() ? scales.mode : FactorScales::Mode::Whole;
  };
  const FactorScales::Mode mode = std::max(modeOf(scaling.a), modeOf(scaling.b));
  if (mode > FactorScales::Mode::Runs32) {
    return Type::F32;
  }
  // In bfloat16 none is subnormal, which some cores are slow to keep.
  return mode == FactorScales::Mode::Whole && cores.halves && !cores.bfloats ? Type::F16
                                                                             : Type::BF16;
}

/// A factor whose rows are its outer indices. The copy lies the same way as the original.
class WideFactor {
 public:
  WideFactor(const Stream& stream, const Batch& lines, const FactorScales& scales, Type type,
             const Factor& alpha)
      : alongLines_(lines.elements.columnStep == 1),
        stored_(distinctMembersOf(alongLines_ ? lines.transposed() : lines)),
        room_(stream, type, piecesOf(stored_.rows, kRowsOfChunk) * kRowsOfChunk, stored_.columns,
              stored_.count) {
    const Batch quads = room_.top(piecesOf(stored_.rows, WidenParameters::kRows));
    launch(stream, {kScaledProductPtx, "widen", Type::F32}, quads.blocks(),
           WidenParameters{stored_.elements, room_.elements, stored_.shape(), alpha, scales,
                           alongLines_});
  }

  Batch lines(int64_t count) const {
    Batch copy = room_.top(stored_.rows);
    copy.elements.stride = copy.count == 1 ? 0 : copy.elements.stride;
    copy.count = count;
    return alongLines_ ? copy.transposed() : copy;
  }

 private:
  static constexpr int64_t kRowsOfChunk = CoreProduct::kChunkBytes / 2;

  static Batch distinctMembersOf(Batch batch) {
    batch.count = batch.elements.listed || batch.elements.stride != 0 ? batch.count : 1;
    return batch;
  }

  bool alongLines_;
  Batch stored_;
  TemporaryBatch room_;
};

}  // namespace

void launchScaledProduct(const Stream& stream, const ProductParameters& product,
                         const Scaling& scaling) {
  const int64_t count = product.count;
  const Type type = widerTypeFor(stream.capabilities().matrices, scaling);
  const TemporaryBatch sums(stream, Type::F32, product.rows, product.columns, count);
  {
    const WideFactor a(stream, {product.a, product.rows, product.depth, count}, scaling.a, type,
                       product.alpha);
    const WideFactor b(stream, {product.b, product.columns, product.depth, count}, scaling.b, type,
                       product.alpha);
    launchProduct(stream, a.lines(count), b.lines(count).transposed(), sums);
  }
  for (const Address maximum : {scaling.d.maximum, scaling.auxiliary.maximum}) {
    clearBatch(stream, Batch::of(Vector{Type::F32, maximum, 1}, 1));
  }
  const auto covered = [&](int64_t side) {
    return scaling.d.runScales != 0 ? paddedForRuns(side) : side;
  };
  const Batch whole{{}, covered(product.rows), covered(product.columns), count};
  launch(stream, {kScaledProductPtx, "finishScaled", Type::F32}, whole.blocks(),
         FinishScaledParameters{product, sums.elements, whole.shape(), scaling});
}

}  // namespace anywarp::math
