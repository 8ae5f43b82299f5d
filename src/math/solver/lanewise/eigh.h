// Eigenvalues and vectors of a Hermitian matrix: reduction to a real tridiagonal one, then implicit
// QR sweeps with Wilkinson's shift (Golub and Van Loan, Matrix Computations, 8.3).
#pragma once

#include "math/solver/lanewise/reflectors.h"
#include "math/solver/lanewise/sweeps.h"

namespace anywarp::math::lanewise {

template <typename R>
ANYWARP_LANES void sweepTridiagonal(const LastBlock<R>& block, R* d, R* e, Rotation<R>* rotations) {
  const R half = (block.nextToLast - block.last) / 2;
  const R square = block.beside * block.beside;
  const R root = squareRoot(half * half + square);
  const R shift = block.last - square / (half < 0 ? half - root : half + root);
  R x{};
  R bulge{};
  R diagonal = d[block.begin];
  R beside = e[block.begin];
  for (int index = block.begin; index < block.end; ++index) {
    const auto starts = block.first == everyLane<R>(index);
    R length;
    const Rotation<R> rotation = rotations[index] =
        Rotation<R>::zeroing(starts ? diagonal - shift : x, starts ? beside : bulge, length);
    if (index > block.begin) {
      e[index - 1] = starts ? R{} : length;
    }
    const R turn = (d[index + 1] - diagonal) * rotation.sine + 2 * beside * rotation.cosine;
    d[index] = diagonal + rotation.sine * turn;
    diagonal = d[index + 1] - rotation.sine * turn;
    x = rotation.cosine * turn - beside;
    bulge = rotation.sine * e[index + 1];
    beside = rotation.cosine * e[index + 1];
  }
  d[block.end] = diagonal;
  e[block.end - 1] = x;
}

/// Sweeps until `d` holds the values, and rotates the columns of `z` with it. The last element of
/// `e` is zero. Returns NaN where that fails, and else zero.
template <typename R>
ANYWARP_LANES R iterateTridiagonal(R* d, R* e, int order, Grid<R> z) {
  Line<Rotation<R>> rotations;
  for (int sweeps = 0, size = order - 1;; ++sweeps) {
    const LastBlock<R> block(d, e, size, 1);
    size = block.end;
    if (size == 0 || sweeps == kMostSweepsPerValue * order) {
      return block.present() ? everyLane<R>(__builtin_nan("")) : R{};
    }
    sweepTridiagonal(block, d, e, rotations);
    rotateColumns(z, rotations, block.begin, block.end);
  }
}

/// Reads the lower triangle of `a`, and leaves the eigenvectors there if they are wanted. The
/// values are in no order. They are NaN if the matrix is not finite or the iteration fails.
template <typename E, typename R>
ANYWARP_LANES void eigh(Grid<E> a, bool vectors, R* values) {
  const int order = a.rows;
  for (int index = 0; index < order; ++index) {
    a(index, index) = E{partsOf(a(index, index)).real};
  }
  const Scaling<R> scaling(a, true);
  Line<R> e;
  Line<E> tau;
  for (int column = 0; column + 1 < order; ++column) {
    E* v = &a(column + 1, column);
    tau[column] = makeReflector(v, order - column - 1, e[column]);
    reflectHermitian(v, tau[column], a.from(column + 1, column + 1));
  }
  e[order - 1] = R{};
  for (int index = 0; index < order; ++index) {
    values[index] = partsOf(a(index, index)).real;
  }
  if (vectors) {
    multiplyLowerReflectors(a, tau);
  }
  Grid<R> z = a.parts();
  z.rows = vectors ? z.rows : 0;
  const R failure = iterateTridiagonal(values, e, order, z);
  for (int index = 0; index < order; ++index) {
    values[index] = scaling.undo(values[index]) + failure;
  }
}

}  // namespace anywarp::math::lanewise
