#include "math/solver/host/segments.h"

#include "math/blas/host/gemm.h"
#include "math/host/convert.h"
#include "math/solver/host/lanes.h"
#include "math/solver/host/strips.h"

namespace anywarp::math {
namespace {

/// Smaller leaves are padded with rows that nothing couples to them.
template <typename Scalar>
class LeavesInLanes {
 public:
  LeavesInLanes(const SegmentedMatrix<Scalar>& matrix, std::span<const Segment> leaves)
      : matrix_(matrix),
        leaves_(leaves),
        order_(std::ranges::max(leaves, {}, &Segment::size).size) {}

  void solve() {
    for (size_t lane = 0; lane < leaves_.size(); ++lane) {
      load(leaves_[lane], lane);
    }
    withWideVectors([&]() ANYWARP_INLINE {
      const Grid v = identity(v_, order_);
      const R failure =
          matrix_.singular
              ? lanewise::iterateBidiagonal(values_, beside_, order_,
                                            identity(u_, matrix_.u.isWanted() ? order_ : 0), v)
              : lanewise::iterateTridiagonal(values_, beside_, order_, v);
      for (int index = 0; index < order_; ++index) {
        values_[index] = values_[index] * (1 / kScale) + failure;
      }
    });
    for (size_t lane = 0; lane < leaves_.size(); ++lane) {
      const Segment& leaf = leaves_[lane];
      for (int index = 0; index < leaf.size; ++index) {
        matrix_.slots[leaf.first + index].value = values_[index][lane];
      }
      store(v_, lane, matrix_.v);
      store(u_, lane, matrix_.u);
    }
  }

 private:
  using R = SegmentedMatrix<Scalar>::Lanes;
  using Grid = lanewise::Grid<R>;
  using Square = std::array<R, size_t{Segment::kLargestLeaf} * Segment::kLargestLeaf>;
  static constexpr Scalar kScale = lanewise::Levels<R>::kTop / 4;

  void load(const Segment& leaf, size_t lane) {
    const int last = leaf.size - 1;
    for (int index = 0; index <= last; ++index) {
      values_[index][lane] = kScale * matrix_.diagonal[leaf.first + index];
      beside_[index][lane] = index < last ? kScale * matrix_.beside[leaf.first + index] : 0;
    }
    if (!matrix_.singular) {
      values_[0][lane] -= leaf.first > 0 ? kScale * std::abs(matrix_.beside[leaf.first - 1]) : 0;
      values_[last][lane] -= kScale * std::abs(matrix_.beside[leaf.first + last]);
    } else if (!leaf.isLast) {
      values_[last][lane] = 0;
    }
  }

  ANYWARP_INLINE Grid identity(Square& square, int order) const {
    const Grid grid{square.data(), order, order, order};
    std::fill_n(square.data(), order * order, R{});
    for (int index = 0; index < order; ++index) {
      grid(index, index) += 1;
    }
    return grid;
  }

  void store(const Square& square, size_t lane, const SquaresOfSegments& vectors) const {
    if (!vectors.isWanted()) {
      return;
    }
    const HostMatrix own = vectors.of(leaves_[lane]);
    for (int column = 0; column < own.columns; ++column) {
      for (int row = 0; row < own.rows; ++row) {
        own.at<Scalar>(row, column) = square[row + column * order_][lane];
      }
    }
  }

  Square u_;
  Square v_;
  lanewise::Line<R> values_{};
  lanewise::Line<R> beside_{};
  const SegmentedMatrix<Scalar>& matrix_;
  std::span<const Segment> leaves_;
  int order_;
};

template <typename Scalar>
class HostMerge {
 public:
  HostMerge(Host& host, const SegmentedMatrix<Scalar>& matrix, const Segment& segment)
      : host_(host),
        matrix_(matrix),
        segment_(segment),
        slots_(matrix.slots + segment.first),
        pair_{slots_, segment.size, segment.half(), matrix.singular, segment.isLast} {}

  void run() const {
    sortPoles();
    lanewise::Deflation<Scalar>(pair_).run();
    const int firstTurned = moveTurnedToEnd();
    const int poles = slots_[0].poles;
    forEachGroup(poles, [](const Equation& it) ANYWARP_INLINE { it.findRoots(); });
    forEachGroup(poles, [](const Equation& it) ANYWARP_INLINE { it.findWeights(); });
    for (const bool ofU : {false, true}) {
      if (const SquaresOfSegments& vectors = ofU ? matrix_.u : matrix_.v; vectors.isWanted()) {
        mix(vectors, ofU, 0, poles);
        carry(vectors, poles, firstTurned);
        mix(vectors, ofU, firstTurned, pair_.size);
      }
    }
  }

 private:
  using R = SegmentedMatrix<Scalar>::Lanes;
  using Equation = lanewise::SecularEquation<R>;
  using Pole = lanewise::MergeSlot<Scalar>::Pole;
  static constexpr int kLanes = SegmentedMatrix<Scalar>::kLanes;

  void sortPoles() const {
    const HostMatrix halves = matrix_.v.ofHalves(segment_);
    const int seam = segment_.first + pair_.half - 1;
    std::vector<std::pair<Scalar, int>> keys(pair_.size);
    for (int row = 0; row < pair_.size; ++row) {
      keys[row] = {pair_.keyOf(row), row};
    }
    std::ranges::stable_sort(keys, {}, &std::pair<Scalar, int>::first);
    const std::array couplings{pair_.coupling(true, matrix_.diagonal[seam], matrix_.beside[seam]),
                               pair_.coupling(false, matrix_.diagonal[seam], matrix_.beside[seam])};
    for (int place = 0; place < pair_.size; ++place) {
      const int row = keys[place].second;
      const int side = row < pair_.half ? 0 : 1;
      slots_[place].sorted = {slots_[row].value,
                              couplings[side] * halves.at<Scalar>(pair_.half - 1 + side, row), row};
    }
  }

  /// Of the deflated poles, only those that were turned have new vectors. Their order stays, so a
  /// null vector stays last. Returns where they start.
  int moveTurnedToEnd() const {
    const int poles = slots_[0].poles;
    const int turns = slots_[0].turns;
    int nextPlain = pair_.size - turns;
    int turn = 0;
    // They were dropped from the end, in the order of the turns. `sorted` is free by now.
    for (int index = pair_.size - 1; index >= poles; --index) {
      const Pole& pole = slots_[index].pole;
      const bool turned = turn < turns && slots_[turn].turn.dropped == pole.row;
      slots_[turned ? pair_.size - ++turn : --nextPlain].sorted = pole;
    }
    for (int index = poles; index < pair_.size; ++index) {
      slots_[index].pole = slots_[index].sorted;
      slots_[index].value = slots_[index].sorted.value;
    }
    return pair_.size - turns;
  }

  void forEachGroup(int poles, const auto& step) const {
    constexpr int kInTask = 64;
    host_.forEach(piecesOf(poles, kInTask), [&](Host& /*task*/, int64_t piece) {
      const int start = static_cast<int>(piece) * kInTask;
      withWideVectors([&]() ANYWARP_INLINE {
        for (int first = start; first < std::min(poles, start + kInTask); first += kLanes) {
          step(Equation(pair_, first));
        }
      });
    });
  }

  /// These columns are the halves' vectors times mixtures, which are made a strip at a time.
  void mix(const SquaresOfSegments& vectors, bool ofU, int begin, int end) const {
    const HostMatrix halves = vectors.ofHalves(segment_);
    const Type type = halves.type;
    forEachStrip(host_, begin, end, [&](Host& task, int64_t first, int64_t width) {
      // An odd count of vectors spreads a column over the cache's sets.
      const int64_t groups = piecesOf(width, kLanes);
      const HostMatrix transposed = task.temporary(type, (groups | 1) * kLanes, pair_.size);
      withWideVectors([&]() ANYWARP_INLINE {
        for (int group = 0; group < groups; ++group) {
          R* const start = reinterpret_cast<R*>(transposed.data) + group;
          const int64_t step = groups | 1;
          Equation(pair_, static_cast<int>(first) + group * kLanes)
              .formMixtures(ofU, [=](int row) ANYWARP_INLINE -> R& { return start[row * step]; });
        }
      });
      for (const auto [top, size] :
           {std::pair(0, pair_.half), {pair_.half, pair_.size - pair_.half}}) {
        multiply(task, Number::of(type, 1), {halves.block(top, top, size, size)},
                 {transposed.block(0, top, width, size), Transpose::Yes}, Number::of(type, 0),
                 {vectors.of(segment_).block(top, first, size, width)});
      }
    });
  }

  /// These are the halves' vectors as they were.
  void carry(const SquaresOfSegments& vectors, int begin, int end) const {
    const HostMatrix halves = vectors.ofHalves(segment_);
    for (int column = begin; column < end; ++column) {
      const int old = slots_[column].pole.row;
      const int top = old < pair_.half ? 0 : pair_.half;
      const int size = old < pair_.half ? pair_.half : pair_.size - pair_.half;
      Scalar* const to = &vectors.of(segment_).template at<Scalar>(0, column);
      std::fill_n(to, pair_.size, 0);
      std::copy_n(&halves.at<Scalar>(top, old), size, to + top);
    }
  }

  Host& host_;
  const SegmentedMatrix<Scalar>& matrix_;
  Segment segment_;
  lanewise::MergeSlot<Scalar>* slots_;
  lanewise::SegmentPair<Scalar> pair_;
};

}  // namespace

template <typename Scalar>
void SegmentedMatrix<Scalar>::solveLeaves(std::span<const Segment> leaves) const {
  LeavesInLanes<Scalar>(*this, leaves).solve();
}

template <typename Scalar>
void SegmentedMatrix<Scalar>::merge(Host& host, const Segment& segment) const {
  HostMerge<Scalar>(host, *this, segment).run();
}

template struct SegmentedMatrix<float>;
template struct SegmentedMatrix<double>;

}  // namespace anywarp::math
