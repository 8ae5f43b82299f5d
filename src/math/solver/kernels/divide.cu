// Divide and conquer, from single rows up. Two neighbouring segments are coupled by a term of rank
// one, whose weights are rows of their vectors (Cuppen, 1981; Gu and Eisenstat, 1995).
//
// A segment of a bidiagonal matrix has a row fewer than its columns, unless it is the last: its own
// last row couples it to the next. So its last slot holds its null vector in V, that row in U, and
// the value 0. The matrix is scaled, so that its largest element is near 1.
#include "math/solver/kernels/secular.cuh"

namespace anywarp::math {
namespace {

/// The pair of segments that a row is in. Indices count from its start.
template <typename R>
struct Merge {
  using Slot = MergeSlot<R>;
  using Pole = typename Slot::Pole;

  ANYWARP_LANES Merge(const MergeParameters& given, int64_t member, int row)
      : given(given),
        member(member),
        first(row & -2 * given.half),
        own(row - first),
        size(min(2 * given.half, given.order - first)),
        slots(reinterpret_cast<Slot*>(given.slots) + member * given.order + first) {}

  ANYWARP_LANES bool isPair() const { return size > given.half; }
  /// The left one's null vector takes the coupling row, and is the first pole.
  ANYWARP_LANES bool hasArrow() const { return given.singular && isPair(); }
  /// The right one's is turned into it, and what is left is that of both.
  ANYWARP_LANES bool hasNullVector() const { return hasArrow() && first + size < given.order; }

  ANYWARP_LANES SecularEquation<R> equation() const {
    return {slots, slots[0].poles, given.singular};
  }

  ANYWARP_LANES R weightOf(int index) const {
    if (!isPair()) {
      return 0;
    }
    const int seam = first + given.half;
    const bool isLeft = index < given.half;
    const R beside = Typed<R>(given.beside, member)(seam - 1, 0);
    const R coupling = !given.singular ? copysign(sqrt(fabs(beside)), isLeft ? R{1} : beside)
                       : isLeft        ? Typed<R>(given.diagonal, member)(seam - 1, 0)
                                       : beside;
    const Typed<R> v(given.v, member);
    return coupling * (isLeft ? v(seam - 1, index) : v(seam, index - given.half));
  }

  ANYWARP_LANES R keyOf(int index) const {
    return hasArrow() && index == given.half - 1  ? -2
           : hasNullVector() && index == size - 1 ? -1
                                                  : slots[index].value;
  }

  const MergeParameters& given;
  int64_t member;
  int first;
  int own;
  int size;
  Slot* slots;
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
    merge.slots[merge.own].value = !given.singular ? diagonal - torn : isLast ? fabs(diagonal) : 0;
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

/// A pole with no weight is a root as it stands, and of two that are close, a rotation leaves one
/// so. The poles that are kept are then well apart.
template <typename R>
class Deflation {
 public:
  using Pole = typename Merge<R>::Pole;

  ANYWARP_LANES explicit Deflation(const Merge<R>& merge)
      : merge_(merge), slots_(merge.slots), tail_(merge.size) {
    R largest = 1;
    R squares = 0;
    for (int index = 0; index < merge.size; ++index) {
      largest = fmax(largest, fabs(slots_[index].sorted.value));
      squares += slots_[index].sorted.weight * slots_[index].sorted.weight;
    }
    const bool singular = merge.given.singular;
    tolerance_ =
        2 * lanewise::Levels<R>::kEpsilon * fmax(largest, singular ? sqrt(squares) : squares);
    leverage_ = singular ? 1 : sqrt(squares);
  }

  ANYWARP_LANES void run() {
    const int start = merge_.hasArrow() ? keepArrow() : 0;
    Pole last{};
    bool hasLast = false;
    for (int index = start; index < merge_.size; ++index) {
      Pole next = slots_[index].sorted;
      if (fabs(next.weight) * leverage_ <= tolerance_) {
        drop(next);
        continue;
      }
      next.value = merge_.given.singular ? fmax(next.value, tolerance_) : next.value;
      const R squares = last.weight * last.weight + next.weight * next.weight;
      const R coupling = (next.value - last.value) * fabs(last.weight * next.weight);
      if (hasLast && coupling <= tolerance_ * squares) {
        turn(next, last);
      } else if (hasLast) {
        keep(last);
      }
      last = next;
      hasLast = true;
    }
    if (hasLast) {
      keep(last);
    }
    slots_[0].poles = poles_;
    slots_[0].turns = turns_;
  }

 private:
  ANYWARP_LANES void keep(Pole pole) { slots_[poles_++].pole = pole; }
  ANYWARP_LANES void drop(Pole pole) {
    slots_[--tail_].pole = pole;
    slots_[tail_].value = pole.value;
  }

  ANYWARP_LANES void turn(Pole& kept, Pole dropped) {
    const R length = sqrt(kept.weight * kept.weight + dropped.weight * dropped.weight);
    const bool turns = length * leverage_ > tolerance_;
    const R cosine = turns ? kept.weight / length : 1;
    const R sine = turns ? dropped.weight / length : 0;
    const R shift = (kept.value - dropped.value) * sine * sine;
    slots_[turns_++].turn = {cosine, sine, kept.row, dropped.row};
    kept = {fmax(kept.value - shift, dropped.value), length, kept.row};
    drop({dropped.value + shift, 0, dropped.row});
  }

  /// Returns how many of the sorted poles it has used.
  ANYWARP_LANES int keepArrow() {
    Pole arrow = slots_[0].sorted;
    if (merge_.hasNullVector()) {
      turn(arrow, slots_[1].sorted);
    }
    arrow.weight = fabs(arrow.weight) > tolerance_ ? arrow.weight : tolerance_;
    keep(arrow);
    return merge_.hasNullVector() ? 2 : 1;
  }

  const Merge<R>& merge_;
  MergeSlot<R>* slots_;
  R tolerance_;
  R leverage_;  // what leaving out a weight changes in the matrix, for each unit of it
  int poles_ = 0;
  int turns_ = 0;
  int tail_;
};

/// A thread for each pair of segments.
template <typename R>
ANYWARP_LANES void deflate(const MergeParameters& given) {
  const int64_t first = threadInGrid() * 2 * given.half;
  for (int64_t member = blockIdx.y; member < given.count && first < given.order;
       member += gridDim.y) {
    const Merge<R> merge(given, member, first);
    Deflation<R>(merge).run();
  }
}

template <typename R>
ANYWARP_LANES void findRoots(const MergeParameters& given) {
  forEachRow<R>(given, [&](const Merge<R>& merge) {
    if (merge.own < merge.slots[0].poles) {
      const auto root = merge.slots[merge.own].root = merge.equation().solve(merge.own);
      const R pole = merge.slots[root.pole].pole.value;
      merge.slots[merge.own].value =
          given.singular ? sqrt(pole * pole + root.offset) : pole + root.offset;
    }
  });
}

template <typename R>
ANYWARP_LANES void findWeights(const MergeParameters& given) {
  forEachRow<R>(given, [&](const Merge<R>& merge) {
    if (merge.own < merge.slots[0].poles) {
      merge.slots[merge.own].exactWeight = merge.equation().exactWeight(merge.own);
    }
  });
}

/// The thread's vector of the merged segment, in terms of the two old segments' vectors.
template <typename R>
ANYWARP_LANES void formMixture(const Merge<R>& merge, const Elements& mixtures, bool isLeft) {
  const Typed<R> all(mixtures, merge.member);
  const auto at = [&](int row) -> R& { return all(merge.first + row, merge.own); };
  const auto* const slots = merge.slots;
  const SecularEquation<R> equation = merge.equation();
  const bool isRoot = merge.own < equation.poles;
  const auto root = slots[merge.own].root;
  // Times the root's least distance from a pole, nothing overflows.
  R largest = lanewise::Levels<R>::kLeastNormal;
  for (int pole = 0; pole < merge.size; ++pole) {
    R element = pole == merge.own ? 1 : 0;
    if (isRoot && pole < equation.poles) {
      element = slots[pole].exactWeight * (root.offset / equation.gap(pole, root));
      element = !isLeft ? element : pole == 0 ? -root.offset : element * slots[pole].pole.value;
    }
    at(slots[pole].pole.row) = element;
    largest = fmax(largest, fabs(element));
  }
  if (isRoot) {
    const R inverse = 1 / lanewise::powerOfTwoBelow(largest);
    R squares = 0;
    for (int row = 0; row < merge.size; ++row) {
      squares += (at(row) * inverse) * (at(row) * inverse);
    }
    const R length = sqrt(squares);
    for (int row = 0; row < merge.size; ++row) {
      at(row) = at(row) * inverse / length;
    }
  }
  for (int index = slots[0].turns - 1; index >= (isLeft && merge.hasNullVector() ? 1 : 0);
       --index) {
    const auto [cosine, sine, keptRow, droppedRow] = slots[index].turn;
    const R kept = at(keptRow);
    const R dropped = at(droppedRow);
    at(keptRow) = cosine * kept - sine * dropped;
    at(droppedRow) = sine * kept + cosine * dropped;
  }
}

template <typename R>
ANYWARP_LANES void formMixtures(const MergeParameters& given) {
  forEachRow<R>(given, [&](const Merge<R>& merge) {
#pragma unroll 1
    for (int side = 0; side < (given.u.data != 0 ? 2 : 1); ++side) {
      formMixture(merge, side == 0 ? given.mixtureOfV : given.mixtureOfU, side != 0);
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
