// The roots of 1 + sum of z^2 / (p - x), whose poles p are a segment's values, or their squares,
// and the vectors that go with them. Each lane has one slot of the segment.
#pragma once

#include "math/solver/lanewise/deflation.h"

namespace anywarp::math::lanewise {

/// Each step needs the one before it to be done for all slots.
template <typename R>
class SecularEquation {
 public:
  using Scalar = ScalarOf<R>;
  using Slot = MergeSlot<Scalar>;

  /// For a pair that is deflated. The lanes have the slots from `first` on.
  ANYWARP_LANES SecularEquation(const SegmentPair<Scalar>& pair, int first)
      : pair_(pair), slots_(pair.slots), poles_(pair.slots[0].poles), first_(first) {}

  /// The one after each pole.
  ANYWARP_LANES void findRoots() const {
    const Root<R> root = solve();
    const R value = pair_.singular ? squareRoot(root.origin * root.origin + root.offset)
                                   : root.origin + root.offset;
    for (int lane = 0; lane < kLanesOf<R> && first_ + lane < poles_; ++lane) {
      slots_[first_ + lane].root = {laneOf(root.origin, lane), laneOf(root.offset, lane)};
      slots_[first_ + lane].value = laneOf(value, lane);
    }
  }

  /// Those for which the computed roots are exact, and so their vectors orthogonal (Gu and
  /// Eisenstat, 1995).
  ANYWARP_LANES void findWeights() const {
    const R own = polesFrom(first_);
    R square = -gap(own, slots_[poles_ - 1].root);
    for (int other = 0; other + 1 < poles_; ++other) {
      const Scalar lower = slots_[other].pole.value;
      const Scalar upper = slots_[other + 1].pole.value;
      square *= gap(own, slots_[other].root) / gap(own, lower < own ? lower : upper);
    }
    const R weight = squareRoot(magnitude(square));
    for (int lane = 0; lane < kLanesOf<R> && first_ + lane < poles_; ++lane) {
      Slot& slot = slots_[first_ + lane];
      slot.exactWeight = std::copysign(laneOf(weight, lane), slot.pole.weight);
    }
  }

  /// The merged segment's vectors in V or in U, in terms of the two old segments' vectors. `at`
  /// gives the place of a row.
  template <typename At>
  ANYWARP_LANES void formMixtures(bool ofU, const At& at) const {
    R own{};
    Root<R> root{};
    for (int lane = 0; lane < kLanesOf<R>; ++lane) {
      setLane(own, lane, first_ + lane);
      if (first_ + lane < poles_) {
        setLane(root.origin, lane, slots_[first_ + lane].root.origin);
        setLane(root.offset, lane, slots_[first_ + lane].root.offset);
      }
    }
    const auto isRoot = own < everyLane<R>(poles_);
    // Times the root's least distance from a pole, nothing overflows.
    R largest = everyLane<R>(Levels<R>::kLeastNormal);
    for (int index = 0; index < pair_.size; ++index) {
      const Slot& slot = slots_[index];
      R element = own == static_cast<Scalar>(index) ? everyLane<R>(1) : R{};
      if (index < poles_) {
        const R inV = slot.exactWeight * (root.offset / gap(slot.pole.value, root));
        const R inU = index == 0 ? -root.offset : inV * slot.pole.value;
        const R ofRoot = ofU ? inU : inV;
        element = isRoot ? ofRoot : R{};
      }
      at(slot.pole.row) = element;
      largest = larger(largest, magnitude(element));
    }
    normalize(largest, at);
    undoTurns(ofU && pair_.hasNullVector() ? 1 : 0, at);
  }

 private:
  /// What the poles on one side of a root add to the sum, and to a model of it that has a constant
  /// and the nearest of them.
  struct Side {
    R sum{};
    R constant{};
    R squaredWeight{};
  };

  struct Fit {
    ANYWARP_LANES R value() const { return 1 + lower.sum + upper.sum; }
    ANYWARP_LANES R sizeOfTerms() const { return 1 - lower.sum + upper.sum; }

    /// How far the model's root lies from the lower pole, or with a negative sign from the upper.
    template <typename Mask>
    ANYWARP_LANES R distance(R span, R sign, Mask isLast) const {
      const R constant = 1 + lower.constant + upper.constant;
      const R near = sign > 0 ? lower.squaredWeight : upper.squaredWeight;
      const R scaled = constant * sign * span;
      const R sum = scaled + lower.squaredWeight + upper.squaredWeight;
      const R root = squareRoot(magnitude(sum * sum - 4 * scaled * near));
      const R share = (sum > 0 ? 2 * near : sum - root) / (sum > 0 ? sum + root : 2 * scaled);
      return isLast ? near / constant : span * share;
    }

    Side lower;
    Side upper;
  };

  /// Of two poles, with no cancellation but that of their values.
  template <typename One, typename Other>
  ANYWARP_LANES R gap(One pole, Other other) const {
    return pair_.singular ? (pole - other) * (pole + other) : pole - other;
  }
  template <typename One, typename Other>
  ANYWARP_LANES R gap(One pole, Root<Other> root) const {
    return gap(pole, root.origin) - root.offset;
  }

  /// Lanes that are past the last pole repeat it.
  ANYWARP_LANES R polesFrom(int first) const {
    R values{};
    for (int lane = 0; lane < kLanesOf<R>; ++lane) {
      setLane(values, lane, slots_[smaller(first + lane, poles_ - 1)].pole.value);
    }
    return values;
  }

  /// Of the last root's distance from the last pole.
  ANYWARP_LANES Scalar bound() const {
    Scalar sum = 0;
    for (int index = 0; first_ + kLanesOf<R> >= poles_ && index < poles_; ++index) {
      sum += slots_[index].pole.weight * slots_[index].pole.weight;
    }
    return 2 * sum;
  }

  template <bool kLower>
  ANYWARP_LANES Side sumSide(R lower, R nearest, Root<R> root) const {
    const R toNearest = gap(nearest, root);
    const int end = kLower ? smaller(first_ + kLanesOf<R>, poles_) : poles_;
    Side side;
    for (int index = kLower ? 0 : first_ + 1; index < end; ++index) {
      const auto [value, weight, row] = slots_[index].pole;
      const auto isOnSide = kLower ? value <= lower : value > lower;
      const R inverse = isOnSide ? 1 / gap(value, root) : R{};
      const R term = weight * inverse * weight;
      const R scaled = weight * (toNearest * inverse);
      side.sum += term;
      side.constant += term * (gap(value, nearest) * inverse);
      side.squaredWeight += scaled * scaled;
    }
    return side;
  }

  ANYWARP_LANES Fit fit(R lower, R upper, Root<R> root) const {
    return {sumSide<true>(lower, lower, root), sumSide<false>(lower, upper, root)};
  }

  /// Each step fits two poles and a constant to the value and the slope (Li, 1993). Where that
  /// leaves the bracket or is slow, the bracket is halved, so it always ends.
  ANYWARP_LANES Root<R> solve() const {
    constexpr Scalar kEpsilon = Levels<R>::kEpsilon;
    constexpr int kTrustedSteps = 10;
    constexpr int kMostSteps = kTrustedSteps + 16 * sizeof(Scalar);
    const R lower = polesFrom(first_);
    const R upper = polesFrom(first_ + 1);
    const auto isLast = upper == lower;
    const R span = isLast ? 2 * bound() : gap(upper, lower);
    R high = span / 2;
    R low = everyLane<R>(Levels<R>::kLeastNormal);
    R distance = high;
    R sign = everyLane<R>(1);
    auto active = low > 0;
    for (int step = 0; step < kMostSteps && anyLane(active); ++step) {
      const Fit found = fit(lower, upper, {sign > 0 ? lower : upper, sign * distance});
      if (step == 0) {
        sign = !isLast && found.value() < 0 ? -sign : sign;
      }
      const auto isPast = found.value() * sign > 0;
      high = isPast ? distance : high;
      low = isPast ? low : distance;
      R next = found.distance(span, sign, isLast);
      const auto settled = magnitude(found.value()) <= kEpsilon * found.sizeOfTerms() ||
                           magnitude(next - distance) <= kEpsilon * distance;
      const R halfway = halfwayInBits(low, high);
      next = next > low && next < high ? next : halfway;
      next = step >= kTrustedSteps && step % 2 == 0 ? halfway : next;
      active = active && !settled && next > low && next < high;
      distance = active ? next : distance;
    }
    return {sign > 0 ? lower : upper, sign * distance};
  }

  template <typename At>
  ANYWARP_LANES void normalize(R largest, const At& at) const {
    const R inverse = 1 / powerOfTwoBelow(largest);
    // A few elements are large. One running sum would round away the many that follow them.
    constexpr int kRun = 32;
    R squares{};
    for (int first = 0; first < pair_.size; first += kRun) {
      R ofRun{};
      for (int row = first; row < smaller(first + kRun, pair_.size); ++row) {
        ofRun += (at(row) * inverse) * (at(row) * inverse);
      }
      squares += ofRun;
    }
    const R factor = inverse / squareRoot(squares);
    for (int row = 0; row < pair_.size; ++row) {
      at(row) *= factor;
    }
  }

  template <typename At>
  ANYWARP_LANES void undoTurns(int first, const At& at) const {
    for (int index = slots_[0].turns - 1; index >= first; --index) {
      const auto [cosine, sine, keptRow, droppedRow] = slots_[index].turn;
      const R kept = at(keptRow);
      const R dropped = at(droppedRow);
      at(keptRow) = cosine * kept - sine * dropped;
      at(droppedRow) = sine * kept + cosine * dropped;
    }
  }

  SegmentPair<Scalar> pair_;
  Slot* slots_;
  int poles_;
  int first_;
};

}  // namespace anywarp::math::lanewise
