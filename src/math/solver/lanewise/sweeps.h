// What the QR iterations on tridiagonal and on bidiagonal matrices share. Each lane works on its
// own last unreduced block, with its own shift. Outside that block its rotations are the identity,
// so a matrix's result does not depend on its neighbours.
#pragma once

#include "math/solver/lanewise/scaling.h"

namespace anywarp::math::lanewise {

/// Convergence takes about two.
inline constexpr int kMostSweepsPerValue = 30;

template <typename R>
struct Rotation {
  /// The one that takes (x, y) to (length, 0).
  static ANYWARP_LANES Rotation zeroing(R x, R y, R& length) {
    const R square = x * x + y * y;
    const auto needed = y != 0 && square > Levels<R>::kLeastSquare;
    const R root = squareRoot(square);
    const R inverse = 1 / root;
    length = needed ? root : x;
    return {needed ? x * inverse : everyLane<R>(1), needed ? y * inverse : R{}};
  }

  R cosine;
  R sine;
};

/// Rotates each of the columns from `begin` to `end` with the next, in kRows rows.
template <int kRows, typename R>
ANYWARP_LANES void rotateRows(Grid<R> z, const Rotation<R>* rotations, int begin, int end) {
  R carried[kRows];  // NOLINT(modernize-avoid-c-arrays)
  for (int row = 0; row < kRows; ++row) {
    carried[row] = z(row, begin);
  }
  for (int column = begin; column < end; ++column) {
    const Rotation<R> rotation = rotations[column];
    for (int row = 0; row < kRows; ++row) {
      const R next = z(row, column + 1);
      z(row, column) = rotation.cosine * carried[row] + rotation.sine * next;
      carried[row] = rotation.cosine * next - rotation.sine * carried[row];
    }
  }
  for (int row = 0; row < kRows; ++row) {
    z(row, end) = carried[row];
  }
}

template <typename R>
ANYWARP_LANES void rotateColumns(Grid<R> z, const Rotation<R>* rotations, int begin, int end) {
  int row = 0;
  for (; row + 4 <= z.rows; row += 4) {
    rotateRows<4>(z.from(row, 0), rotations, begin, end);
  }
  for (; row < z.rows; ++row) {
    rotateRows<1>(z.from(row, 0), rotations, begin, end);
  }
}

/// Each lane's last unreduced block, in a matrix with the diagonal `d` and `e` beside it.
template <typename R>
struct LastBlock {
  static constexpr int kAbsent = 1 << 20;

  /// Clears the elements of `e` that are within `roundings` of nothing. Those from `size` on are
  /// clear already.
  ANYWARP_LANES LastBlock(const R* d, R* e, int size, int roundings)
      : first(everyLane<R>(kAbsent)) {
    const R tolerance = everyLane<R>(roundings * Levels<R>::kEpsilon);
    R previous{};
    for (int index = 0; index < size; ++index) {
      const R upper = magnitude(d[index]);
      const R lower = magnitude(d[index + 1]);
      const auto live = magnitude(e[index]) > tolerance * (upper + lower) + Levels<R>::kNegligible;
      const auto starts = live && previous == 0;
      previous = e[index] = live ? e[index] : R{};
      first = starts ? everyLane<R>(index) : first;
      least = live ? smaller(starts ? upper : least, lower) : least;
      greatest = live ? larger(starts ? upper : greatest, lower) : greatest;
      nextToLast = live ? d[index] : nextToLast;
      beside = live ? e[index] : beside;
      last = live ? d[index + 1] : last;
      end = anyLane(live) ? index + 1 : end;
    }
    begin = static_cast<int>(leastLane(first));
  }

  ANYWARP_LANES auto present() const { return first < everyLane<R>(kAbsent); }

  R first;  // an index
  // The magnitudes on its diagonal.
  R least{};
  R greatest{};
  // Its last two rows.
  R nextToLast{};
  R beside{};
  R last{};
  // The elements of `e` that are in the block of some lane.
  int begin;
  int end = 0;
};

/// Where each value goes in increasing order. Values that are all NaN stay where they are.
template <typename R>
ANYWARP_LANES void rank(const R* values, int size, R* places) {
  for (int index = 0; index < size; ++index) {
    places[index] = everyLane<R>(index);
    for (int earlier = 0; earlier < index; ++earlier) {
      const R exchanged = values[earlier] > values[index] ? everyLane<R>(1) : R{};
      places[earlier] += exchanged;
      places[index] -= exchanged;
    }
  }
}

}  // namespace anywarp::math::lanewise
