// The roots of 1 + sum of z^2 / (p - x), whose poles p are a segment's values, or their squares.
#pragma once

#include "math/kernels/elements.cuh"
#include "math/solver/kernels/parameters.h"
#include "math/solver/lanewise/scaling.h"

namespace anywarp::math {

/// Halves the count of numbers between two positive ones.
ANYWARP_LANES float between(float low, float high) {
  return __uint_as_float((__float_as_uint(low) + __float_as_uint(high)) / 2);
}
ANYWARP_LANES double between(double low, double high) {
  return __longlong_as_double((__double_as_longlong(low) >> 1) + (__double_as_longlong(high) >> 1));
}

template <typename R>
struct SecularEquation {
  using Root = typename MergeSlot<R>::Root;

  /// Of two poles, with no cancellation but that of their values.
  ANYWARP_LANES R gap(int pole, int other) const {
    const R one = slots[pole].pole.value;
    const R two = slots[other].pole.value;
    return (one - two) * (squares ? one + two : 1);
  }
  ANYWARP_LANES R gap(int pole, Root root) const { return gap(pole, root.pole) - root.offset; }

  /// The one after a pole. Each step fits two poles and a constant to the value and the slope (Li,
  /// 1993). Where that leaves the bracket or is slow, the bracket is halved, so it always ends.
  ANYWARP_LANES Root solve(int index) const {
    constexpr R kEpsilon = lanewise::Levels<R>::kEpsilon;
    constexpr int kTrustedSteps = 10;
    const bool isLast = index + 1 == poles;
    const R span = isLast ? 4 * squaredWeights() : gap(index + 1, index);
    R high = span / 2;
    R low = lanewise::Levels<R>::kLeastNormal;
    const bool fromRight = !isLast && fit(index, {high, index}).value < 0;
    const R sign = fromRight ? -1 : 1;
    Root root{sign * high, fromRight ? index + 1 : index};
#pragma unroll 1
    for (int step = 0; step < kTrustedSteps + 16 * sizeof(R); ++step) {
      const Fit found = fit(index, root);
      const R distance = fabs(root.offset);
      (found.value * sign > 0 ? high : low) = distance;
      R next = isLast ? found.near / found.constant : span * found.share(sign * span);
      if (fabs(found.value) <= kEpsilon * found.size ||
          fabs(next - distance) <= kEpsilon * distance) {
        break;
      }
      if (!(next > low && next < high) || (step >= kTrustedSteps && step % 2 == 0)) {
        next = between(low, high);
      }
      if (next <= low || next >= high) {
        break;
      }
      root.offset = sign * next;
    }
    return root;
  }

  /// The weight for which the computed roots are exact, and so their vectors orthogonal (Gu and
  /// Eisenstat, 1995).
  ANYWARP_LANES R exactWeight(int pole) const {
    R square = -gap(pole, slots[poles - 1].root);
    for (int other = 0; other + 1 < poles; ++other) {
      square *= gap(pole, slots[other].root) / gap(pole, other < pole ? other : other + 1);
    }
    return copysign(sqrt(fabs(square)), slots[pole].pole.weight);
  }

  const MergeSlot<R>* slots;
  int poles;
  bool squares;

 private:
  /// The model is constant + near / (0 - x) + far / (span - x).
  struct Fit {
    /// Of the span, at which the model's root lies.
    ANYWARP_LANES R share(R span) const {
      const R scaled = constant * span;
      const R sum = scaled + near + far;
      const R root = sqrt(fabs(sum * sum - 4 * scaled * near));
      return sum > 0 ? 2 * near / (sum + root) : (sum - root) / (2 * scaled);
    }

    R value = 1;
    R size = 1;  // of its terms together
    R constant = 1;
    R near = 0;
    R far = 0;
  };

  ANYWARP_LANES R squaredWeights() const {
    R sum = 0;
    for (int pole = 0; pole < poles; ++pole) {
      sum += slots[pole].pole.weight * slots[pole].pole.weight;
    }
    return sum;
  }

  /// The poles on each side of the root are fitted by the nearest of that side.
  ANYWARP_LANES Fit fit(int index, Root root) const {
    const R toLower = gap(index, root);
    const R toUpper = index + 1 < poles ? gap(index + 1, root) : 0;
    Fit found;
    for (int pole = 0; pole < poles; ++pole) {
      const bool isLower = pole <= index;
      const R weight = slots[pole].pole.weight;
      const R inverse = 1 / gap(pole, root);
      const R term = weight * inverse * weight;
      const R scaled = weight * ((isLower ? toLower : toUpper) * inverse);
      found.value += term;
      found.size += fabs(term);
      found.constant += term * (gap(pole, isLower ? index : index + 1) * inverse);
      const bool isNear = isLower == (root.pole == index);
      found.near += isNear ? scaled * scaled : 0;
      found.far += isNear ? 0 : scaled * scaled;
    }
    return found;
  }
};

}  // namespace anywarp::math
