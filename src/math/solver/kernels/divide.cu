// Divide and conquer, from single rows up. lanewise/deflation.h says what a segment holds.
#include "math/kernels/elements.cuh"
#include "math/solver/kernels/parameters.h"
#include "math/solver/lanewise/secular.h"

namespace anywarp::math {
namespace {

using lanewise::MergeSlot;

/// The pair of segments that a row is in.
template <typename R>
struct Merge : lanewise::SegmentPair<R> {
  ANYWARP_LANES Merge(const MergeParameters& given, int64_t member, int row)
      : given(given), member(member), first(row & -2 * given.half), own(row - first) {
    this->slots = reinterpret_cast<MergeSlot<R>*>(given.slots) + member * given.order + first;
    this->size = min(2 * given.half, given.order - first);
    this->half = given.half;
    this->singular = given.singular;
    this->isLast = first + this->size == given.order;
  }

  ANYWARP_LANES lanewise::SecularEquation<R> equation() const { return {*this, own}; }

  ANYWARP_LANES R weightOf(int index) const {
    if (!this->isPair()) {
      return 0;
    }
    const int seam = first + given.half;
    const bool isLeft = index < given.half;
    const Typed<R> v(given.v, member);
    return this->coupling(isLeft, Typed<R>(given.diagonal, member)(seam - 1, 0),
                          Typed<R>(given.beside, member)(seam - 1, 0)) *
           (isLeft ? v(seam - 1, index) : v(seam, index - given.half));
  }

  const MergeParameters& given;
  int64_t member;
  int first;
  int own;
};

/// Calls `visit(merge)` with a thread for each row.
template <typename R, typename Visit>
ANYWARP_LANES void forEachRow(const MergeParameters& given, const Visit& visit) {
  for (int64_t member = blockIdx.y; member < given.count && threadInGrid() < given.order;
       member += gridDim.y) {
    visit(Merge<R>(given, member, threadInGrid()));
  }
}

template <typename Key>
ANYWARP_LANES int rankAmong(int size, int own, const Key& keyOf) {
  const auto key = keyOf(own);
  int place = own;
  for (int other = 0; other < size; ++other) {
    place += other < own ? -(keyOf(other) > key) : keyOf(other) < key;
  }
  return place;
}

template <typename R>
ANYWARP_LANES void startLeaves(const MergeParameters& given) {
  forEachRow<R>(given, [&](const Merge<R>& merge) {
    const int row = merge.first + merge.own;
    const bool isLast = row + 1 == given.order;
    const Typed<R> beside(given.beside, merge.member);
    const R diagonal = Typed<R>(given.diagonal, merge.member)(row, 0);
    const R torn = (row > 0 ? fabs(beside(row - 1, 0)) : 0) + (isLast ? 0 : fabs(beside(row, 0)));
    const R singularValue = isLast ? fabs(diagonal) : 0;
    merge.slots[merge.own].value = given.singular ? singularValue : diagonal - torn;
    Typed<R>(given.v, merge.member)(row, 0) = given.singular && isLast && diagonal < 0 ? -1 : 1;
    if (given.u.data != 0) {
      Typed<R>(given.u, merge.member)(row, 0) = 1;
    }
  });
}

template <typename R>
ANYWARP_LANES void sortPoles(const MergeParameters& given) {
  forEachRow<R>(given, [&](const Merge<R>& merge) {
    const int place = rankAmong(merge.size, merge.own, [&](int row) { return merge.keyOf(row); });
    merge.slots[place].sorted = {merge.slots[merge.own].value, merge.weightOf(merge.own),
                                 merge.own};
  });
}

/// A thread for each pair of segments.
template <typename R>
ANYWARP_LANES void deflate(const MergeParameters& given) {
  const int64_t first = threadInGrid() * 2 * given.half;
  for (int64_t member = blockIdx.y; member < given.count && first < given.order;
       member += gridDim.y) {
    const Merge<R> merge(given, member, first);
    lanewise::Deflation<R>(merge).run();
  }
}

template <typename R>
ANYWARP_LANES void findRoots(const MergeParameters& given) {
  forEachRow<R>(given, [&](const Merge<R>& merge) {
    if (merge.own < merge.slots[0].poles) {
      merge.equation().findRoots();
    }
  });
}

template <typename R>
ANYWARP_LANES void findWeights(const MergeParameters& given) {
  forEachRow<R>(given, [&](const Merge<R>& merge) {
    if (merge.own < merge.slots[0].poles) {
      merge.equation().findWeights();
    }
  });
}

template <typename R>
ANYWARP_LANES void formMixtures(const MergeParameters& given) {
  forEachRow<R>(given, [&](const Merge<R>& merge) {
#pragma unroll 1
    for (int side = 0; side < (given.u.data != 0 ? 2 : 1); ++side) {
      const Typed<R> all(side == 0 ? given.mixtureOfV : given.mixtureOfU, merge.member);
      merge.equation().formMixtures(
          side != 0, [&](int row) -> R& { return all(merge.first + row, merge.own); });
    }
  });
}

/// One segment has all the rows. Eigenvalues increase, and singular values decrease.
template <typename R>
ANYWARP_LANES void sortValues(const MergeParameters& given) {
  forEachRow<R>(given, [&](const Merge<R>& all) {
    const R sign = given.singular ? -1 : 1;
    const int place =
        rankAmong(all.size, all.own, [&](int row) { return sign * all.slots[row].value; });
    all.slots[all.own].place = place;
    Typed<R>(given.values, all.member)(place, 0) = all.slots[all.own].value;
  });
}

template <typename T>
ANYWARP_LANES void sortVectors(const SortParameters& given) {
  using R = RealOf<T>;
  forEachElement(given.shape, [&](int64_t member, int64_t row, int64_t column) {
    const auto* const slots = reinterpret_cast<const MergeSlot<R>*>(given.slots);
    const int place = slots[member * given.shape.columns + column].place;
    if (place < given.wanted) {
      Typed<T>(given.to, member)(row, place) = T{Typed<R>(given.from, member)(row, column)};
    }
  });
}

}  // namespace

ANYWARP_REAL_KERNELS(startLeaves, MergeParameters, MergeParameters::kThreads)
ANYWARP_REAL_KERNELS(sortPoles, MergeParameters, MergeParameters::kThreads)
ANYWARP_REAL_KERNELS(deflate, MergeParameters, MergeParameters::kThreads)
ANYWARP_REAL_KERNELS(findRoots, MergeParameters, MergeParameters::kThreads)
ANYWARP_REAL_KERNELS(findWeights, MergeParameters, MergeParameters::kThreads)
ANYWARP_REAL_KERNELS(formMixtures, MergeParameters, MergeParameters::kThreads)
ANYWARP_REAL_KERNELS(sortValues, MergeParameters, MergeParameters::kThreads)
ANYWARP_KERNELS(sortVectors, SortParameters, kBlockThreads)

}  // namespace anywarp::math
