#include "math/solver/kernels/divide.h"

#include "math/blas/kernels/product.h"
#include "math/solver/kernels/parameters.h"
#include "math/solver/lanewise/merge_slot.h"

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kDividePtx[]{
#embed "solver/divide.ptx" suffix(, 0)
};

/// The vectors of all segments. Each row has only the columns of its own.
class SegmentVectors {
 public:
  SegmentVectors(const Stream& stream, const Batch& like, int64_t order)
      : stream_(stream),
        one_(stream, like, order, order),
        other_(stream, like, order, order),
        mixtures_(stream, like, order, order),
        current_(one_),
        next_(other_) {}

  const Batch& current() const { return current_; }
  /// Transposed, as a thread makes each column.
  Batch mixtures() const { return mixtures_.transposed(); }

  /// Each segment's vectors, times its rows of the mixtures.
  void merge(int64_t half) {
    const int64_t order = current_.rows;
    const auto multiply = [&](int64_t first, int64_t size, int64_t count) {
      const int64_t width = std::min(2 * half, order);
      BatchProduct{.a = current_.block(first, 0, size, size),
                   .b = mixtures().block(first, 0, size, width),
                   .d = next_.block(first, 0, size, width),
                   .pieces = {count, half, half * mixtures().elements.rowStep, half}}
          .launch(stream_);
    };
    multiply(0, half, order / half);
    multiply(order / half * half, order % half, 1);
    std::swap(current_, next_);
  }

 private:
  Stream stream_;
  TemporaryBatch one_;
  TemporaryBatch other_;
  TemporaryBatch mixtures_;
  Batch current_;
  Batch next_;
};

}  // namespace

void TwoDiagonals::divideAndConquer(const Stream& stream) const {
  const Type type = diagonal.type();
  const int64_t order = diagonal.rows;
  const int64_t count = diagonal.count;
  const Scratch slots(
      stream, order * count *
                  static_cast<int64_t>(type == Type::F32 ? sizeof(lanewise::MergeSlot<float>)
                                                         : sizeof(lanewise::MergeSlot<double>)));
  SegmentVectors right(stream, diagonal, order);
  SegmentVectors left(stream, diagonal, u.isEmpty() ? 0 : order);
  const auto run = [&](const char* kernel, int64_t half, int64_t threads) {
    constexpr int kThreads = MergeParameters::kThreads;
    launch(stream, {kDividePtx, kernel, type}, {piecesOf(threads, kThreads), count, kThreads},
           MergeParameters{diagonal.elements, beside.elements, right.current().elements,
                           left.current().elements, right.mixtures().elements,
                           left.mixtures().elements, values.elements, slots.address(), count,
                           static_cast<int>(order), static_cast<int>(half), singular});
  };
  int64_t half = 1;
  run("startLeaves", half, order);
  for (; half < order; half *= 2) {
    run("sortPoles", half, order);
    run("deflate", half, piecesOf(order, 2 * half));
    run("findRoots", half, order);
    if (2 * half < order || !v.isEmpty() || !u.isEmpty()) {
      run("findWeights", half, order);
      run("formMixtures", half, order);
      right.merge(half);
      if (!u.isEmpty()) {
        left.merge(half);
      }
    }
  }
  run("sortValues", half, order);
  for (const auto& [from, to] : {std::pair(right.current(), v), std::pair(left.current(), u)}) {
    if (!to.isEmpty()) {
      launch(stream, {kDividePtx, "sortVectors", to.type()}, from.blocks(),
             SortParameters{from.elements, to.elements, slots.address(), from.shape(), to.columns});
    }
  }
}

}  // namespace anywarp::math
