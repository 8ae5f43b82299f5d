// The singular value decomposition: reduction to a real bidiagonal matrix, then implicit QR sweeps
// (Golub and Kahan). A block that is nearly singular gets the sweep without a shift of Demmel and
// Kahan (1990), which also removes zeros from the diagonal.
#pragma once

#include "math/solver/lanewise/reflectors.h"
#include "math/solver/lanewise/sweeps.h"

namespace anywarp::math::lanewise {

/// The lesser singular value of the block's last two rows.
template <typename R>
ANYWARP_LANES R singularShift(const LastBlock<R>& block) {
  const R a = magnitude(block.nextToLast);
  const R c = magnitude(block.last);
  const R square = block.beside * block.beside;
  return 2 * a * c /
         (squareRoot((a + c) * (a + c) + square) + squareRoot((a - c) * (a - c) + square));
}

template <typename R>
ANYWARP_LANES void sweepBidiagonal(const LastBlock<R>& block, R* d, R* e, Rotation<R>* left,
                                   Rotation<R>* right) {
  const R shift = singularShift(block);
  const auto nearlySingular = block.least <= block.greatest * Levels<R>::kEpsilon;
  // The next rotation comes from (x, y), which times `weight` is in the row above.
  R x{};
  R y{};
  R weight = everyLane<R>(1);
  R diagonal = d[block.begin];
  R beside = e[block.begin];
  for (int index = block.begin; index < block.end; ++index) {
    const auto starts = block.first == everyLane<R>(index);
    const auto unshifted = nearlySingular && block.first <= everyLane<R>(index);
    // The first column of B'B - shift^2, divided so that its squares stay in range.
    const R top = magnitude(d[index]);
    const R divisor = 1 / larger(top, shift);
    const R firstX = unshifted ? d[index] : (top - shift) * ((top + shift) * divisor);
    const R firstY = unshifted ? e[index] : d[index] * divisor * e[index];
    x = starts ? firstX : x;
    y = starts ? firstY : y;

    R length;
    const Rotation<R> columns = right[index] = Rotation<R>::zeroing(x, y, length);
    if (index > block.begin) {
      e[index - 1] = starts ? R{} : weight * length;
    }
    const R above = unshifted ? R{} : columns.cosine * beside - columns.sine * diagonal;
    const R below = columns.cosine * d[index + 1];
    const Rotation<R> rows = left[index] = Rotation<R>::zeroing(
        columns.cosine * diagonal + columns.sine * beside, columns.sine * d[index + 1], d[index]);
    diagonal = rows.cosine * below - rows.sine * above;
    beside = rows.cosine * e[index + 1];
    x = unshifted ? below : rows.cosine * above + rows.sine * below;
    y = unshifted ? e[index + 1] : rows.sine * e[index + 1];
    weight = unshifted ? rows.sine : weight;
  }
  d[block.end] = diagonal;
  e[block.end - 1] = weight * x;
}

/// Sweeps until `d` holds the values, and rotates the columns of `u` and `v` with it. The last
/// element of `e` is zero. Returns NaN where that fails, and else zero.
template <typename R>
ANYWARP_LANES R iterateBidiagonal(R* d, R* e, int order, Grid<R> u, Grid<R> v) {
  Line<Rotation<R>> left;
  Line<Rotation<R>> right;
  R failure{};
  for (int sweeps = 0, size = order - 1;; ++sweeps) {
    // A shift is off by a few roundings, and cannot split values that are closer than that.
    const LastBlock<R> block(d, e, size, 2);
    size = block.end;
    if (size == 0 || sweeps == kMostSweepsPerValue * order) {
      failure = block.present() ? everyLane<R>(__builtin_nan("")) : R{};
      break;
    }
    sweepBidiagonal(block, d, e, left, right);
    rotateColumns(u, left, block.begin, block.end);
    rotateColumns(v, right, block.begin, block.end);
  }
  for (int column = 0; column < order; ++column) {
    const R sign = d[column] < 0 ? everyLane<R>(-1) : everyLane<R>(1);
    for (int row = 0; row < v.rows; ++row) {
      v(row, column) *= sign;
    }
    d[column] = magnitude(d[column]);
  }
  return failure;
}

/// Leaves the reflectors from the left in `a`, and those from the right in `v`, if it has rows.
template <typename E, typename R>
ANYWARP_LANES void bidiagonalize(Grid<E> a, Grid<E> v, R* d, R* e, E* leftTau, E* rightTau) {
  Line<E> row;
  for (int index = 0; index < a.columns; ++index) {
    leftTau[index] = makeReflector(&a(index, index), a.rows - index, d[index]);
    reflectColumns(&a(index, index), conjugate(leftTau[index]), a.from(index, index + 1));
    e[index] = R{};
    if (const int next = index + 1; next < a.columns) {
      for (int column = next; column < a.columns; ++column) {
        row[column] = conjugate(a(index, column));
      }
      rightTau[index] = makeReflector(row + next, a.columns - next, e[index]);
      reflectRows(row + next, rightTau[index], a.from(next, next));
      for (int place = next; place < v.rows; ++place) {
        v(place, index) = row[place];
      }
    }
  }
}

/// The matrix is the first `order` columns of `u`, and has at least as many rows. Vectors are
/// wanted if `v` has rows. The values are in no order. They are NaN if the matrix is not finite or
/// the iteration fails.
template <typename E, typename R>
ANYWARP_LANES void svd(Grid<E> u, int order, Grid<E> v, R* values) {
  const Grid<E> a{u.data, u.rows, order, u.leading};
  const bool vectors = v.rows > 0;
  const Scaling<R> scaling(a, false);
  Line<R> e;
  Line<E> leftTau;
  Line<E> rightTau;
  bidiagonalize(a, v, values, e, leftTau, rightTau);
  if (vectors) {
    multiplyReflectors(u, leftTau, order);
    multiplyLowerReflectors(v, rightTau);
  }
  Grid<R> left = u.parts();
  left.rows = vectors ? left.rows : 0;
  const R failure = iterateBidiagonal(values, e, order, left, v.parts());
  for (int index = 0; index < order; ++index) {
    values[index] = scaling.undo(values[index]) + failure;
  }
}

}  // namespace anywarp::math::lanewise
