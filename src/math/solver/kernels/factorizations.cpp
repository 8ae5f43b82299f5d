// LU and Cholesky's factorization go by halves, down to panels, so that products do nearly all the
// work.
#include "math/solver/factorizations.h"

#include "math/blas/kernels/elementwise.h"
#include "math/blas/kernels/product.h"
#include "math/blas/kernels/triangles.h"
#include "math/solver/kernels/householder.h"
#include "math/solver/kernels/panels.h"

namespace anywarp::math {
namespace {

/// It may have one element for all members.
Batch clearedInfo(const Stream& stream, const Vector& info) {
  const Batch codes = Batch::of(info, info.size);
  clearBatch(stream, codes);
  return codes;
}

struct LuBatch {
  Batch a;
  Batch pivots;

  /// The columns from `first` on, below the rows that are done.
  void factor(const Stream& stream, const Batch& info, int64_t first, int64_t width) const {
    const Batch part = a.from(first, first).left(width);
    if (part.isEmpty()) {
      return;
    }
    if (width <= kLeafOrder) {
      factorLuPanel(stream, part, pivots.from(first, 0), info, first);
      return;
    }
    const int64_t half = std::min(halfOf(part.shorterSide()), part.rows);
    const int64_t middle = first + half;
    const auto exchange = [&](int64_t left, int64_t columns, int64_t row, int64_t height) {
      exchangeByPivots(stream, a.from(0, left).left(columns), row, pivots.block(row, 0, height, 1));
    };
    factor(stream, info, first, half);
    exchange(middle, width - half, first, half);
    const Batch right = part.from(0, half).top(half);
    TriangleBatch{part.block(0, 0, half, half), Triangle::Lower, Diagonal::Unit}.solve(stream,
                                                                                       right);
    subtractProduct(stream, part.from(half, 0).left(half), right, part.from(half, half));
    factor(stream, info, middle, width - half);
    exchange(first, half, middle, part.shorterSide() - half);
  }

  void factor(const Stream& stream, const Batch& info) const { factor(stream, info, 0, a.columns); }

  void solve(const Stream& stream, const Batch& b, Transpose op = Transpose::No) const {
    const auto lower = TriangleBatch{a, Triangle::Lower, Diagonal::Unit}.after(op);
    const auto upper = TriangleBatch{a, Triangle::Upper}.after(op);
    if (op == Transpose::No) {
      exchangeByPivots(stream, b, 0, pivots);
      lower.solve(stream, b);
      upper.solve(stream, b);
    } else {
      upper.solve(stream, b);
      lower.solve(stream, b);
      exchangeByPivots(stream, b, 0, pivots, /*backwards=*/true);
    }
  }
};

/// Of the lower triangle.
void factorByHalves(const Stream& stream, const Batch& a, const Batch& info, int64_t origin) {
  if (a.rows <= kLeafOrder) {
    factorCholeskyPanel(stream, a, info, origin);
    return;
  }
  const int64_t half = halfOf(a.rows);
  const Batch corner = a.block(0, 0, half, half);
  const Batch below = a.from(half, 0).left(half);
  factorByHalves(stream, corner, info, origin);
  TriangleBatch{corner.conjugated(), Triangle::Lower}.solve(stream, below.transposed());
  BatchProduct{.a = below,
               .b = below.adjoint(),
               .d = a.from(half, half),
               .alpha = Scalar::of(a.type(), -1),
               .beta = Scalar::of(a.type(), 1),
               .part = ProductPart::Lower,
               .realDiagonal = true}
      .launch(stream);
  factorByHalves(stream, a.from(half, half), info, origin + half);
}

void invertInPlace(const Stream& stream, const TriangleBatch& a, const Batch& info) {
  if (a.diagonal == Diagonal::Stored) {
    reportZeros(stream, a.matrices, info);
  }
  const TemporaryBatch inverse(stream, a.matrices);
  makeIdentity(stream, inverse);
  a.solve(stream, inverse);
  a.assign(stream, inverse);
}

/// L'L, or U U'.
void squareInPlace(const Stream& stream, const TriangleBatch& a) {
  const bool lower = a.triangle == Triangle::Lower;
  const TemporaryBatch whole(stream, a.matrices);
  a.expand(stream, whole);
  const Batch left = whole.after(lower ? Transpose::Adjoint : Transpose::No);
  BatchProduct{.a = left,
               .b = left.adjoint(),
               .d = a.matrices,
               .part = lower ? ProductPart::Lower : ProductPart::Upper,
               .realDiagonal = true}
      .launch(stream);
}

void solveByQr(const Stream& stream, const Batch& a, const Batch& b, const Batch& info) {
  const TemporaryBatch tau(stream, a, a.columns, 1);
  const ReflectorBatch q{a, tau};
  q.factor(stream);
  q.apply(stream, b, /*adjoint=*/true);
  reportZeros(stream, a, info);
  TriangleBatch{a.top(a.columns), Triangle::Upper}.solve(stream, b.top(a.columns));
}

}  // namespace

void LuFactorization::launchKernels(const Stream& stream) const {
  LuBatch{Batch::of(a, count), Batch::of(pivots, count)}.factor(stream, clearedInfo(stream, info));
}

void LuSolution::launchKernels(const Stream& stream) const {
  clearedInfo(stream, info);
  LuBatch{Batch::of(a, count), Batch::of(pivots, count)}.solve(stream, Batch::of(b, count), op);
}

void LuInversion::launchKernels(const Stream& stream) const {
  const LuBatch factors{Batch::of(a, count), Batch::of(pivots, count)};
  reportZeros(stream, factors.a, clearedInfo(stream, info));
  makeIdentity(stream, Batch::of(inverse, count));
  factors.solve(stream, Batch::of(inverse, count));
}

void Inversion::launchKernels(const Stream& stream) const {
  const TemporaryBatch copy(stream, Batch::of(a, count));
  const TemporaryBatch pivots(stream, Type::I32, copy.rows, 1, count);
  const LuBatch factors{copy, pivots};
  copyBatch(stream, Batch::of(a, count), copy);
  factors.factor(stream, clearedInfo(stream, info));
  makeIdentity(stream, Batch::of(inverse, count));
  factors.solve(stream, Batch::of(inverse, count));
}

void Solution::launchKernels(const Stream& stream) const {
  const TemporaryBatch copy(stream, Batch::of(a));
  const LuBatch factors{copy, Batch::of(pivots, 1)};
  copyBatch(stream, Batch::of(a), copy);
  factors.factor(stream, clearedInfo(stream, info));
  copyBatch(stream, Batch::of(b), Batch::of(x));
  factors.solve(stream, Batch::of(x));
}

void RowExchange::launchKernels(const Stream& stream) const {
  exchangeByPivots(stream, Batch::of(a).top(a.leading), firstRow - 1, Batch::of(pivots, 1),
                   backwards);
}

// The transpose of an upper factor is the lower one of the transpose.
void CholeskyFactorization::launchKernels(const Stream& stream) const {
  factorByHalves(stream, Batch::of(a, count).withLower(triangle), clearedInfo(stream, info), 0);
}

void CholeskySolution::launchKernels(const Stream& stream) const {
  clearedInfo(stream, info);
  const auto lower = TriangleBatch{Batch::of(a, count), triangle}.after(
      triangle == Triangle::Lower ? Transpose::No : Transpose::Adjoint);
  lower.solve(stream, Batch::of(b, count));
  lower.after(Transpose::Adjoint).solve(stream, Batch::of(b, count));
}

void TriangleFunction::launchKernels(const Stream& stream) const {
  const TriangleBatch triangles{Batch::of(a), triangle, diagonal};
  const Batch codes = clearedInfo(stream, info);
  if (kind != Kind::Square) {
    invertInPlace(stream, triangles, codes);
  }
  if (kind != Kind::Inverse) {
    squareInPlace(stream, triangles);
  }
}

void QrFactorization::launchKernels(const Stream& stream) const {
  clearedInfo(stream, info);
  ReflectorBatch{Batch::of(a, count), Batch::of(tau, count)}.factor(stream);
}

void LeastSquares::launchKernels(const Stream& stream) const {
  solveByQr(stream, Batch::of(a, count), Batch::of(b, count), clearedInfo(stream, info));
}

void LeastSquaresOfCopies::launchKernels(const Stream& stream) const {
  const TemporaryBatch factors(stream, Batch::of(a));
  const TemporaryBatch sides(stream, Batch::of(b));
  copyBatch(stream, Batch::of(a), factors);
  copyBatch(stream, Batch::of(b), sides);
  solveByQr(stream, factors, sides, clearedInfo(stream, info));
  copyBatch(stream, sides, Batch::of(x));
}

}  // namespace anywarp::math
