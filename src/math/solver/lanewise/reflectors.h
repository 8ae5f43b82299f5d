// Householder's reflectors I - tau v v', with LAPACK's conventions.
#pragma once

#include "math/solver/lanewise/scaling.h"

namespace anywarp::math::lanewise {

/// Makes `x` the vector v of the reflector whose adjoint takes `x` to the real (beta, 0 ...).
/// Returns tau.
template <typename E, typename R>
ANYWARP_LANES E makeReflector(E* x, int size, R& beta) {
  const Complex<R> head = partsOf(x[0]);
  R rest = head.imaginary * head.imaginary;
  for (int index = 1; index < size; ++index) {
    rest += squaredMagnitude(x[index]);
  }
  const auto needed = rest > Levels<R>::kLeastSquare;
  const R length = squareRoot(rest + head.real * head.real);
  const R opposite = head.real < 0 ? length : -length;
  beta = needed ? opposite : head.real;
  const E gap = x[0] - E{beta};
  const E inverse = conjugate(gap) * (needed ? 1 / squaredMagnitude(gap) : R{});
  for (int index = 1; index < size; ++index) {
    x[index] = x[index] * inverse;
  }
  x[0] = E{everyLane<R>(1)};
  return gap * (needed ? -1 / beta : R{});
}

template <typename E>
ANYWARP_LANES void reflectColumns(const E* v, E tau, Grid<E> a) {
  for (int column = 0; column < a.columns; ++column) {
    E sum{};
    for (int row = 0; row < a.rows; ++row) {
      sum = sum + conjugate(v[row]) * a(row, column);
    }
    sum = sum * tau;
    for (int row = 0; row < a.rows; ++row) {
      a(row, column) = a(row, column) - v[row] * sum;
    }
  }
}

template <typename E>
ANYWARP_LANES void reflectRows(const E* v, E tau, Grid<E> a) {
  for (int row = 0; row < a.rows; ++row) {
    E sum{};
    for (int column = 0; column < a.columns; ++column) {
      sum = sum + a(row, column) * v[column];
    }
    sum = sum * tau;
    for (int column = 0; column < a.columns; ++column) {
      a(row, column) = a(row, column) - sum * conjugate(v[column]);
    }
  }
}

/// Reflects a Hermitian matrix from both sides, in its lower triangle.
template <typename E>
ANYWARP_LANES void reflectHermitian(const E* v, E tau, Grid<E> a) {
  Line<E> w;
  E along{};
  for (int column = a.rows - 1; column >= 0; --column) {
    const E factor = v[column];
    E sum = factor * partsOf(a(column, column)).real;
    for (int row = column + 1; row < a.rows; ++row) {
      w[row] = w[row] + a(row, column) * factor;
      sum = sum + conjugate(a(row, column)) * v[row];
    }
    w[column] = sum;
  }
  for (int row = 0; row < a.rows; ++row) {
    w[row] = w[row] * tau;
    along = along + conjugate(w[row]) * v[row];
  }
  along = along * tau * everyLane<RealOf<E>>(0.5);
  for (int row = 0; row < a.rows; ++row) {
    w[row] = w[row] - along * v[row];
  }
  for (int column = 0; column < a.rows; ++column) {
    const E fromW = conjugate(w[column]);
    const E fromV = conjugate(v[column]);
    for (int row = column; row < a.rows; ++row) {
      a(row, column) = a(row, column) - v[row] * fromW - w[row] * fromV;
    }
  }
}

/// Replaces `count` reflectors, each from the diagonal down, with their product's first columns.
template <typename E>
ANYWARP_LANES void multiplyReflectors(Grid<E> q, const E* tau, int count) {
  const E one{everyLane<RealOf<E>>(1)};
  for (int column = q.columns - 1; column >= 0; --column) {
    const bool present = column < count;
    if (present) {
      reflectColumns(&q(column, column), tau[column], q.from(column, column + 1));
    }
    for (int row = 0; row < q.rows; ++row) {
      q(row, column) = present && row >= column ? E{} - q(row, column) * tau[column] : E{};
    }
    q(column, column) = q(column, column) + one;
  }
}

/// The same for a square matrix whose reflectors start below the diagonal.
template <typename E>
ANYWARP_LANES void multiplyLowerReflectors(Grid<E> q, const E* tau) {
  for (int column = q.rows - 1; column > 0; --column) {
    for (int row = column; row < q.rows; ++row) {
      q(row, column) = q(row, column - 1);
    }
  }
  for (int index = 1; index < q.rows; ++index) {
    q(0, index) = q(index, 0) = E{};
  }
  q(0, 0) = E{everyLane<RealOf<E>>(1)};
  multiplyReflectors(q.from(1, 1), tau, q.rows - 1);
}

}  // namespace anywarp::math::lanewise
