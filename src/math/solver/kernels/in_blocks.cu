// Each block decomposes one matrix, by the method of lanewise/. Its threads share out the rows or
// columns that a reflector or a sweep of rotations changes, and the first makes those.
#include "math/solver/kernels/parameters.h"
#include "math/solver/kernels/team.cuh"
#include "math/solver/lanewise/eigh.h"
#include "math/solver/lanewise/svd.h"

namespace anywarp::math {
namespace {

using lanewise::Grid;

constexpr int kTeam = SmallProblemParameters::kLongestSideInBlock;

template <typename T, bool kSingular>
class BlockDecomposition {
 public:
  using R = RealOf<T>;

  struct Shared {
    TeamReflector<T, kTeam> reflector;
    R d[kTeam];
    R e[kTeam];
    lanewise::Rotation<R> left[kTeam];
    lanewise::Rotation<R> right[kTeam];
    int places[kTeam];
    int begin;
    int end;
  };

  ANYWARP_LANES BlockDecomposition(const SmallProblemParameters& given, Shared& shared)
      : given_(given),
        shared_(shared),
        order_(given.columns),
        a_(gridAt(0, given.rows, order_)),
        u_(gridAt(order_, given.u.data != 0 ? given.rows : 0, given.rows)),
        v_(gridAt(order_ + given.rows, given.v.data != 0 ? order_ : 0, order_)) {}

  ANYWARP_LANES void run() {
    const lanewise::Scaling<R> scaling = fetch();
    reduce();
    const bool converged = iterate();
    deliver(scaling, converged);
  }

 private:
  ANYWARP_LANES Grid<T> gridAt(int column, int rows, int columns) const {
    return {&Typed<T>(given_.room, blockIdx.x)(0, column), rows, columns,
            static_cast<int>(given_.room.columnStep)};
  }

  ANYWARP_LANES lanewise::Scaling<R> fetch() const {
    const int own = threadIdx.x;
    const Elements from = memberOf(given_.a, blockIdx.x);
    R largest = 0;
    R poison = 0;
#pragma unroll 1
    for (int column = 0; own < a_.rows && column < order_; ++column) {
      const bool mirrors = !kSingular && column > own;
      T value =
          conjugateWhen(mirrors, load<T>(from, mirrors ? column : own, mirrors ? own : column));
      value = !kSingular && column == own ? T{partsOf(value).real} : value;
      a_(own, column) = value;
      const auto [real, imaginary] = partsOf(value);
      largest = fmax(largest, fmax(fabs(real), fabs(imaginary)));
      poison += real * 0 + imaginary * 0;
    }
    shared_.d[own] = largest + poison;
    __syncthreads();
    const lanewise::Scaling<R> scaling(shared_.d, a_.rows);
#pragma unroll 1
    for (int column = 0; column < a_.rows; ++column) {
      const T identity{column == own ? R{1} : 0};
      if (own < a_.rows && column < order_) {
        a_(own, column) = scaling.apply(a_(own, column));
      }
      if (own < u_.rows) {
        u_(own, column) = identity;
      }
      if (own < v_.rows && column < order_) {
        v_(own, column) = identity;
      }
    }
    __syncthreads();
    return scaling;
  }

  /// To a tridiagonal matrix, or to an upper bidiagonal one.
  ANYWARP_LANES void reduce() const {
    auto& reflector = shared_.reflector;
    const int own = threadIdx.x;
#pragma unroll 1
    for (int index = 0; index < order_; ++index) {
      const int next = index + 1;
      const int top = kSingular ? index : next;
      R diagonal = partsOf(a_(index, index)).real;
      R beside = 0;
      if (top < a_.rows) {
        (kSingular ? diagonal : beside) =
            reflector.make(top + own < a_.rows ? a_(top + own, index) : T{}, a_.rows - top);
        reflector.fromLeft(a_.from(top, next));
        reflector.fromRight(u_.from(0, top));
      }
      if (next < order_) {
        if (kSingular) {
          beside = reflector.make(next + own < order_ ? conjugate(a_(index, next + own)) : T{},
                                  order_ - next);
          reflector.fromRight(v_.from(0, next));
        }
        reflector.fromRight(a_.from(next, next));
      }
      if (own == 0) {
        shared_.d[index] = diagonal;
        shared_.e[index] = beside;
      }
    }
  }

  ANYWARP_LANES void sweep(int size) const {
    // A shift is off by a few roundings, and cannot split singular values closer than that.
    const lanewise::LastBlock<R> block(shared_.d, shared_.e, size, kSingular ? 2 : 1);
    shared_.begin = block.begin;
    shared_.end = block.end;
    if (block.end != 0 && kSingular) {
      lanewise::sweepBidiagonal(block, shared_.d, shared_.e, shared_.left, shared_.right);
    } else if (block.end != 0) {
      lanewise::sweepTridiagonal(block, shared_.d, shared_.e, shared_.left);
    }
  }

  ANYWARP_LANES void rotate(Grid<T> vectors, const lanewise::Rotation<R>* rotations) const {
    constexpr int kParts = kIsComplex<T> ? 2 : 1;
    if (threadIdx.x < vectors.rows) {
      lanewise::rotateRows<kParts>(vectors.from(threadIdx.x, 0).parts(), rotations, shared_.begin,
                                   shared_.end);
    }
  }

  ANYWARP_LANES bool iterate() const {
    int size = order_ - 1;
#pragma unroll 1
    for (int left = lanewise::kMostSweepsPerValue * order_; left >= 0; --left) {
      __syncthreads();
      if (threadIdx.x == 0) {
        sweep(size);
      }
      __syncthreads();
      size = shared_.end;
      if (size == 0) {
        return true;
      }
      rotate(u_, shared_.left);
      rotate(v_, shared_.right);
    }
    return false;
  }

  ANYWARP_LANES void deliver(const lanewise::Scaling<R>& scaling, bool converged) const {
    const auto keyOf = [&](int index) {
      return kSingular ? -fabs(shared_.d[index]) : shared_.d[index];
    };
    const bool failed = !converged || isnan(scaling.undo(1));
    const R failure = failed ? nan<R>() : 0;
    const int own = threadIdx.x;
    int place = own;
    for (int other = 0; own < order_ && other < order_; ++other) {
      place += other < own ? -(keyOf(other) > keyOf(own)) : keyOf(other) < keyOf(own);
    }
    shared_.places[own] = place;
    if (own < order_ && place < given_.valueCount) {
      const R value = kSingular ? fabs(shared_.d[own]) : shared_.d[own];
      store(memberOf(given_.values, blockIdx.x), place, 0, scaling.undo(value) + failure);
    }
    if (own == 0 && given_.info.data != 0) {
      store(memberOf(given_.info, blockIdx.x), 0, 0, failed ? given_.failureCode : 0);
    }
    __syncthreads();
    const auto storeVectors = [&](Grid<T> vectors, const Elements& to, int wanted, bool signs) {
#pragma unroll 1
      for (int column = 0; own < vectors.rows && column < vectors.columns; ++column) {
        const R factor = failure + (signs && shared_.d[column] < 0 ? -1 : 1);
        if (shared_.places[column] < wanted) {
          store(memberOf(to, blockIdx.x), own, shared_.places[column],
                vectors(own, column) * factor);
        }
      }
    };
    storeVectors(u_, given_.u, given_.uColumns, false);
    storeVectors(v_, given_.v, given_.vColumns, true);
  }

  const SmallProblemParameters& given_;
  Shared& shared_;
  int order_;
  Grid<T> a_;
  Grid<T> u_;  // with no rows if it is not wanted
  Grid<T> v_;
};

template <typename T, bool kSingular>
ANYWARP_LANES void decomposeInBlock(const SmallProblemParameters& given) {
  __shared__ typename BlockDecomposition<T, kSingular>::Shared shared;
  BlockDecomposition<T, kSingular>(given, shared).run();
}

template <typename T>
ANYWARP_LANES void eighInBlock(const SmallProblemParameters& given) {
  decomposeInBlock<T, false>(given);
}

template <typename T>
ANYWARP_LANES void svdInBlock(const SmallProblemParameters& given) {
  decomposeInBlock<T, true>(given);
}

}  // namespace

ANYWARP_KERNELS(eighInBlock, SmallProblemParameters, kTeam)
ANYWARP_KERNELS(svdInBlock, SmallProblemParameters, kTeam)

}  // namespace anywarp::math
