// Large matrices: products reduce one to a band, a chase to two diagonals, and divide and conquer
// does the rest. The vectors come back through both stages by products too.
#include "math/blas/kernels/elementwise.h"
#include "math/blas/kernels/product.h"
#include "math/solver/kernels/chase.h"
#include "math/solver/kernels/decomposition.h"
#include "math/solver/kernels/divide.h"
#include "math/solver/kernels/householder.h"
#include "math/solver/kernels/panels.h"
#include "math/solver/kernels/scaling.h"

namespace anywarp::math {
namespace {

/// Those that clear a square below its band, a panel at a time.
ReflectorBatch reflectorsBelowBand(const Batch& a, const Batch& tau) {
  const int64_t count = std::max<int64_t>(a.rows - kBandWidth, 0);
  return {a.from(kBandWidth, 0).left(count), tau.top(count)};
}

/// A = Q'A Q, for a Hermitian A that is stored whole. With X = A Y and W = X - V (Y'X) / 2, that
/// is A - V W' - W V', which is one product of (V W) and (W V).
void reflectBothSides(const Stream& stream, const ReflectorBatch& reflectors, const Batch& a) {
  const BlockReflector q(stream, reflectors);
  const int64_t width = reflectors.size();
  const TemporaryBatch factors(stream, a, a.rows, 3 * width);
  const TemporaryBatch inner(stream, a, width, width);
  const Batch w = factors.from(0, width).left(width);
  copyBatch(stream, q.v(), factors.left(width));
  copyBatch(stream, q.v(), factors.from(0, 2 * width));
  launchProduct(stream, a, q.y(), w);
  launchProduct(stream, q.y().adjoint(), w, inner);
  subtractProduct(stream, q.v(), inner, w, 0.5);
  subtractProduct(stream, factors.left(2 * width), factors.from(0, width).adjoint(), a);
}

/// Room for vectors on their way back through a chase.
class PaddedVectors : public TemporaryBatch {
 public:
  PaddedVectors(const Stream& stream, const Batch& like, int64_t order, int64_t columns)
      : TemporaryBatch(stream, like, BandReduction::paddedRows(order), columns), order_(order) {
    clearBatch(stream, from(order, 0));
  }

  Batch unpadded() const { return top(order_); }

 private:
  int64_t order_;
};

void solveHermitianInStages(const Stream& stream, const DecompositionBatch& problem) {
  const Batch& a = problem.a;
  const TemporaryBatch tau(stream, a, a.rows, 1);
  const ReflectorBatch q = reflectorsBelowBand(a, tau);
  for (int64_t first = 0; first < q.size(); first += kBandWidth) {
    const ReflectorBatch panel = q.slice(first, kBandWidth);
    factorQrPanel(stream, panel.vectors.left(kBandWidth), panel.tau);
    reflectBothSides(stream, panel, a.from(first + kBandWidth, first + kBandWidth));
  }
  const BandReduction chase(stream, a, /*hermitian=*/true, {.q = !problem.u.isEmpty()});
  const PaddedVectors z(stream, a, a.rows, problem.u.columns);
  TwoDiagonals{chase.diagonal(), chase.beside(), false, problem.values, z.unpadded()}
      .divideAndConquer(stream);
  chase.applyQ(z);
  q.apply(stream, z.unpadded().from(kBandWidth, 0));
  copyBatch(stream, z, problem.u);
}

// Rows are cleared by factoring their transpose, which gives the conjugate of V's reflectors. The
// band lies below the diagonal, so divide and conquer is given the transpose too.
void solveSingularInStages(const Stream& stream, const DecompositionBatch& problem) {
  const Batch& a = problem.a;
  const TemporaryBatch tau(stream, a, a.rows, 2);
  const ReflectorBatch q = reflectorsBelowBand(a, tau.left(1));
  const ReflectorBatch p{a.transposed(), tau.from(0, 1)};
  for (int64_t first = 0; first < a.rows; first += kBandWidth) {
    const int64_t next = first + kBandWidth;
    const ReflectorBatch rows = p.slice(first, kBandWidth);
    factorQrPanel(stream, rows.vectors, rows.tau);
    if (first < q.size()) {
      const ReflectorBatch columns = q.slice(first, kBandWidth);
      rows.apply(stream, a.from(next, first).transposed(), /*adjoint=*/true);
      factorQrPanel(stream, columns.vectors.left(kBandWidth), columns.tau);
      columns.apply(stream, a.from(next, next), /*adjoint=*/true);
    }
  }
  const BandReduction chase(stream, a, /*hermitian=*/false,
                            {.q = !problem.u.isEmpty(), .p = !problem.v.isEmpty()});
  const PaddedVectors u(stream, a, a.rows, problem.u.columns);
  const PaddedVectors v(stream, a, a.rows, problem.v.columns);
  TwoDiagonals{chase.diagonal(), chase.beside(), true, problem.values, u.unpadded(), v.unpadded()}
      .divideAndConquer(stream);
  chase.applyQ(u);
  q.apply(stream, u.unpadded().from(kBandWidth, 0));
  copyBatch(stream, u, problem.u);
  chase.applyConjugateOfP(v);
  p.apply(stream, v.unpadded());
  copyBatch(stream, v.conjugated(), problem.v);
}

/// Of a scaled square, which it overwrites.
void solveSquare(const Stream& stream, const DecompositionBatch& problem) {
  if (problem.suitsBlocks()) {
    problem.solveInBlocks(stream);
  } else if (problem.hermitian) {
    solveHermitianInStages(stream, problem);
  } else {
    solveSingularInStages(stream, problem);
  }
}

/// A = Q R, so U is Q times that of R.
void solveTall(const Stream& stream, const DecompositionBatch& problem) {
  const int64_t order = problem.a.columns;
  const TemporaryBatch tau(stream, problem.a, order, 1);
  const TemporaryBatch r(stream, problem.a, order, order);
  const ReflectorBatch q{problem.a, tau};
  q.factor(stream);
  arrange(stream, problem.a, r, {Fill::Zero, Fill::Copy, Fill::Copy});
  makeIdentity(stream, problem.u);
  DecompositionBatch square = problem;
  square.a = r;
  square.u = problem.u.block(0, 0, order, std::min(order, problem.u.columns));
  solveSquare(stream, square);
  q.apply(stream, problem.u);
}

}  // namespace

void DecompositionBatch::solveByProducts(const Stream& stream) const {
  const TemporaryBatch scaled(stream, a);
  const TemporaryBatch ownValues(stream, realOf(a.type()), a.columns, 1, a.count);
  const TemporaryBatch ownU(stream, a, a.rows, u.columns);
  const TemporaryBatch ownV(stream, a, a.columns, v.columns);
  arrange(stream, a, scaled,
          hermitian ? Arrangement{Fill::Copy, Fill::RealPart, Fill::MirrorConjugate}
                    : Arrangement{Fill::Copy, Fill::Copy, Fill::Copy});
  const BatchScaling scaling(stream, scaled);
  const DecompositionBatch own{scaled, hermitian, ownValues, ownU, ownV};
  if (a.rows > a.columns) {
    solveTall(stream, own);
  } else {
    solveSquare(stream, own);
  }
  scaling.deliverValues(ownValues, values, info, failureCode);
  scaling.deliverVectors(ownValues, ownU, u);
  scaling.deliverVectors(ownValues, ownV, v);
}

}  // namespace anywarp::math
