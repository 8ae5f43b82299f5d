// Divide and conquer merges two neighbouring segments, which are coupled by a term of rank one. Its
// weights are rows of their vectors (Cuppen, 1981; Gu and Eisenstat, 1995).
//
// A segment of a bidiagonal matrix has a row fewer than its columns, unless it is the last: its own
// last row couples it to the next. So its last slot holds its null vector in V, that row in U, and
// the value 0. The matrix is scaled, so that its largest element is near 1.
#pragma once

#include <cmath>

#include "math/solver/lanewise/merge_slot.h"
#include "math/solver/lanewise/scaling.h"

namespace anywarp::math::lanewise {

/// Indices count from its start.
template <typename Scalar>
struct SegmentPair {
  ANYWARP_LANES bool isPair() const { return size > half; }
  /// The left one's null vector takes the coupling row, and is the first pole.
  ANYWARP_LANES bool hasArrow() const { return singular && isPair(); }
  /// The right one's is turned into it, and what is left is that of both.
  ANYWARP_LANES bool hasNullVector() const { return hasArrow() && !isLast; }

  /// What a row of V next to the seam is multiplied by, from the left one's last row of the matrix.
  ANYWARP_LANES Scalar coupling(bool ofLeft, Scalar diagonal, Scalar beside) const {
    if (singular) {
      return ofLeft ? diagonal : beside;
    }
    return std::copysign(std::sqrt(std::fabs(beside)), ofLeft ? Scalar{1} : beside);
  }

  /// The poles are sorted by this.
  ANYWARP_LANES Scalar keyOf(int index) const {
    if (hasArrow() && index == half - 1) {
      return -2;
    }
    return hasNullVector() && index == size - 1 ? -1 : slots[index].value;
  }

  MergeSlot<Scalar>* slots;
  int size;
  int half;  // the size of the left one
  bool singular;
  bool isLast;
};

/// A pole with no weight is a root as it stands, and of two that are close, a rotation leaves one
/// so. The poles that are kept are then well apart.
template <typename Scalar>
class Deflation {
 public:
  using Pole = MergeSlot<Scalar>::Pole;

  ANYWARP_LANES explicit Deflation(const SegmentPair<Scalar>& pair)
      : pair_(pair), slots_(pair.slots), tail_(pair.size) {
    Scalar largest = 1;
    Scalar squares = 0;
    for (int index = 0; index < pair.size; ++index) {
      largest = larger(largest, std::fabs(slots_[index].sorted.value));
      squares += slots_[index].sorted.weight * slots_[index].sorted.weight;
    }
    tolerance_ = 2 * Levels<Scalar>::kEpsilon *
                 larger(largest, pair.singular ? std::sqrt(squares) : squares);
    leverage_ = pair.singular ? 1 : std::sqrt(squares);
  }

  ANYWARP_LANES void run() {
    const int start = pair_.hasArrow() ? keepArrow() : 0;
    Pole last{};
    bool hasLast = false;
    for (int index = start; index < pair_.size; ++index) {
      Pole next = slots_[index].sorted;
      if (std::fabs(next.weight) * leverage_ <= tolerance_) {
        drop(next);
        continue;
      }
      next.value = pair_.singular ? larger(next.value, tolerance_) : next.value;
      const Scalar squares = last.weight * last.weight + next.weight * next.weight;
      const Scalar coupling = (next.value - last.value) * std::fabs(last.weight * next.weight);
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
    const Scalar length = std::sqrt(kept.weight * kept.weight + dropped.weight * dropped.weight);
    const bool turns = length * leverage_ > tolerance_;
    const Scalar cosine = turns ? kept.weight / length : 1;
    const Scalar sine = turns ? dropped.weight / length : 0;
    const Scalar shift = (kept.value - dropped.value) * sine * sine;
    slots_[turns_++].turn = {cosine, sine, kept.row, dropped.row};
    kept = {larger(kept.value - shift, dropped.value), length, kept.row};
    drop({dropped.value + shift, 0, dropped.row});
  }

  /// Returns how many of the sorted poles it has used.
  ANYWARP_LANES int keepArrow() {
    Pole arrow = slots_[0].sorted;
    if (pair_.hasNullVector()) {
      turn(arrow, slots_[1].sorted);
    }
    arrow.weight = std::fabs(arrow.weight) > tolerance_ ? arrow.weight : tolerance_;
    keep(arrow);
    return pair_.hasNullVector() ? 2 : 1;
  }

  const SegmentPair<Scalar>& pair_;
  MergeSlot<Scalar>* slots_;
  Scalar tolerance_;
  Scalar leverage_;  // what leaving out a weight changes in the matrix, for each unit of it
  int poles_ = 0;
  int turns_ = 0;
  int tail_;
};

}  // namespace anywarp::math::lanewise
