#include "math/solver/factorizations.h"

#include <numeric>

#include "math/blas/host/gemm.h"
#include "math/dispatch.h"
#include "math/host/convert.h"
#include "math/host/fortran.h"
#include "math/solver/host/batch.h"

namespace anywarp::math {
namespace {

ANYWARP_ROUTINE(kSolveTriangle, trsm);
ANYWARP_ROUTINE(kGetrf, getrf);
ANYWARP_ROUTINE(kGetrf2, getrf2);
ANYWARP_ROUTINE(kGetrs, getrs);
ANYWARP_ROUTINE(kGetri, getri);
ANYWARP_ROUTINE(kPotrf, potrf);
ANYWARP_ROUTINE(kPotrs, potrs);
ANYWARP_ROUTINE(kPotri, potri);
ANYWARP_ROUTINE(kTrtri, trtri);
ANYWARP_ROUTINE(kLauum, lauum);
ANYWARP_ROUTINE(kSytrf, sytrf);
ANYWARP_ROUTINE(kSytrs, sytrs);
ANYWARP_ROUTINE(kSytri, sytri);
ANYWARP_ROUTINE(kGeqrf, geqrf);
ANYWARP_ROUTINE_PAIR(kApplyQ, ormqr, unmqr);

/// OpenBLAS's own getrf starts threads by a way that does not lead to the pool.
int factorWithPivots(Host& host, const HostMatrix& a, const HostVector& pivots) {
  return callLapack(host, host.threads() > 1 ? kGetrf2 : kGetrf, a.type,
                    {a.rows, a.columns, a, pivots.data});
}

/// By halves of the columns, so that nearly all the work is in products.
int factorWithoutPivots(Host& host, const HostMatrix& a) {
  if (a.shorterSide() == 0) {
    return 0;
  }
  const Number one = Number::of(a.type, 1);
  if (a.shorterSide() == 1) {
    if (elementOf(a.column(0), 0) == 0.0) {
      return 1;
    }
    callBlas(host, kSolveTriangle, a.type,
             {'R', 'U', 'N', 'N', a.rows - 1, 1, one, a, a.block(1, 0, a.rows - 1, 1)});
    return 0;
  }
  const int64_t half = a.shorterSide() / 2;
  const HostMatrix right = a.block(0, half, half, a.columns - half);
  const HostMatrix rest = a.block(half, half, a.rows - half, a.columns - half);
  const int early = factorWithoutPivots(host, a.block(0, 0, a.rows, half));
  callBlas(host, kSolveTriangle, a.type, {'L', 'L', 'N', 'U', half, right.columns, one, a, right});
  multiply(host, Number::of(a.type, -1), {a.block(half, 0, rest.rows, half)}, {right}, one, {rest});
  const int late = factorWithoutPivots(host, rest);
  return early != 0 || late == 0 ? early : late + static_cast<int>(half);
}

/// The pivots of one member as LAPACK takes them. It would follow a wild one out of the matrix.
HostVector readPivots(Host& host, const Vector& all, int64_t index, int64_t order,
                      bool mayBeNegative = false) {
  if (all.data == 0) {
    const HostVector identity = host.temporary(Type::I32, order);
    std::iota(&identity.at<int>(0), &identity.at<int>(order), 1);
    return identity;
  }
  const HostVector pivots = inType(host, host.read(all.slice(index * order, order)), Type::I32);
  for (int64_t row = 0; row < order; ++row) {
    const int64_t pivot = pivots.at<int>(row);
    if (pivot == 0 || pivot > order || pivot < (mayBeNegative ? -order : 0)) {
      fail(Status::IllegalAddress, "the pivot {} lies outside a matrix of {} rows", pivot, order);
    }
  }
  return pivots;
}

/// Unlike LAPACK's gels, it reports a matrix of zeros, and factors a matrix without right sides.
int solveOverdetermined(Host& host, const HostMatrix& a, const HostMatrix& b) {
  const HostVector tau = host.temporary(a.type, a.columns);
  callLapack(host, kGeqrf, a.type, {a.rows, a.columns, a, tau.data, Workspace::Elements});
  callLapack(host, kApplyQ, a.type,
             {Side::Left, isComplex(a.type) ? Transpose::Adjoint : Transpose::Yes, a.rows,
              b.columns, a.columns, a, tau.data, b, Workspace::Elements});
  for (int column = 0; column < a.columns; ++column) {
    if (elementOf(a.diagonal(), column) == 0.0) {
      return column + 1;
    }
  }
  callBlas(host, kSolveTriangle, a.type,
           {'L', 'U', 'N', 'N', a.columns, b.columns, Number::of(a.type, 1), a, b});
  return 0;
}

}  // namespace

void LuFactorization::computeOnHost(Host& all) const {
  computeMembers(all, count, info, [&](Host& host, int64_t index) {
    const HostMatrix matrix = host.write(host.member(a, index));
    if (pivots.data == 0) {
      return factorWithoutPivots(host, matrix);
    }
    const HostVector chosen = host.temporary(Type::I32, matrix.shorterSide());
    const int code = factorWithPivots(host, matrix, chosen);
    convert(chosen, host.write(pivots.slice(index * chosen.size, chosen.size)));
    return code;
  });
}

void LuSolution::computeOnHost(Host& all) const {
  computeMembers(all, count, info, [&](Host& host, int64_t index) {
    const int64_t order = a.first.rows;
    return callLapack(
        host, kGetrs, a.first.type,
        {op, order, b.first.columns, host.read(host.member(a, index)),
         readPivots(host, pivots, index, order).data, host.write(host.member(b, index))});
  });
}

void LuInversion::computeOnHost(Host& all) const {
  computeMembers(all, count, info, [&](Host& host, int64_t index) {
    const HostMatrix matrix = host.write(host.member(inverse, index));
    convert(host.read(host.member(a, index)), matrix);
    return callLapack(host, kGetri, matrix.type,
                      {matrix.rows, matrix, readPivots(host, pivots, index, matrix.rows).data,
                       Workspace::Elements});
  });
}

void Inversion::computeOnHost(Host& all) const {
  computeMembers(all, count, info, [&](Host& host, int64_t index) {
    const HostMatrix matrix = host.write(host.member(inverse, index));
    const HostVector pivots = host.temporary(Type::I32, matrix.rows);
    convert(host.read(host.member(a, index)), matrix);
    const int code = factorWithPivots(host, matrix, pivots);
    return code != 0 ? code
                     : callLapack(host, kGetri, matrix.type,
                                  {matrix.rows, matrix, pivots.data, Workspace::Elements});
  });
}

void Solution::computeOnHost(Host& all) const {
  computeMembers(all, 1, info, [&](Host& host, int64_t /*index*/) {
    const HostMatrix factors = copyOf(host, host.read(a));
    const HostVector chosen = host.write(pivots);
    const HostMatrix solution = host.write(x);
    convert(host.read(b), solution);
    const int code = factorWithPivots(host, factors, chosen);
    return code != 0 ? code
                     : callLapack(host, kGetrs, a.type,
                                  {'N', a.rows, b.columns, factors, chosen.data, solution});
  });
}

void RowExchange::computeOnHost(Host& host) const {
  const HostVector partners = host.read(pivots);
  Matrix touched = a;
  touched.rows = firstRow + pivots.size - 1;
  for (int64_t index = 0; index < pivots.size; ++index) {
    const int partner = partners.at<int>(index);
    if (partner < 1 || partner > a.leading) {
      fail(Status::IllegalAddress, "the pivot {} lies outside the matrix", partner);
    }
    touched.rows = std::max<int64_t>(touched.rows, partner);
  }
  const HostMatrix matrix = host.write(touched);
  const HostVector saved = host.temporary(a.type, a.columns);
  for (int64_t step = 0; step < pivots.size; ++step) {
    const int64_t index = backwards ? pivots.size - 1 - step : step;
    const HostVector row = matrix.row(firstRow - 1 + index);
    const HostVector partner = matrix.row(partners.at<int>(index) - 1);
    convert(row, saved);
    convert(partner, row);
    convert(saved, partner);
  }
}

void CholeskyFactorization::computeOnHost(Host& all) const {
  computeMembers(all, count, info, [&](Host& host, int64_t index) {
    const HostMatrix matrix = host.write(host.member(a, index));
    const int code = callLapack(host, kPotrf, matrix.type, {triangle, matrix.rows, matrix});
    // OpenBLAS, unlike LAPACK, takes a NaN for a positive number.
    for (int row = 0; row < (code != 0 ? code : matrix.rows); ++row) {
      if (std::isnan(elementOf(matrix.diagonal(), row).real())) {
        return row + 1;
      }
    }
    return code;
  });
}

void CholeskySolution::computeOnHost(Host& all) const {
  computeMembers(all, count, info, [&](Host& host, int64_t index) {
    return callLapack(host, kPotrs, a.first.type,
                      {triangle, a.first.rows, b.first.columns, host.read(host.member(a, index)),
                       host.write(host.member(b, index))});
  });
}

void TriangleFunction::computeOnHost(Host& all) const {
  computeMembers(all, 1, info, [&](Host& host, int64_t /*index*/) {
    const std::array routines{kTrtri, kLauum, kPotri};
    return callLapack(
        host, routines.at(static_cast<size_t>(kind)), a.type,
        {triangle, Argument::onlyIf(kind == Kind::Inverse, diagonal), a.rows, host.write(a)});
  });
}

void factorLdl(const Stream& stream, Triangle triangle, const Matrix& a, const Vector& pivots,
               const Vector& info) {
  dispatchMatrix(stream, "sytrf", a, info, [=](Host& host) {
    return callLapack(
        host, kSytrf, a.type,
        {triangle, a.rows, host.write(a), host.write(pivots).data, Workspace::Elements});
  });
}

void solveWithLdl(const Stream& stream, Triangle triangle, const Matrix& a, const Vector& pivots,
                  const Matrix& b, const Vector& info) {
  dispatchMatrix(stream, "sytrs", b, info, [=](Host& host) {
    return callLapack(host, kSytrs, a.type,
                      {triangle, a.rows, b.columns, host.read(a),
                       readPivots(host, pivots, 0, a.rows, true).data, host.write(b)});
  });
}

void invertWithLdl(const Stream& stream, Triangle triangle, const Matrix& a, const Vector& pivots,
                   const Vector& info) {
  dispatchMatrix(stream, "sytri", a, info, [=](Host& host) {
    return callLapack(
        host, kSytri, a.type,
        {triangle, a.rows, host.write(a), readPivots(host, pivots, 0, a.rows, true).data,
         host.temporary(a.type, 2 * a.rows).data});
  });
}

void QrFactorization::computeOnHost(Host& all) const {
  computeMembers(all, count, info, [&](Host& host, int64_t index) {
    const HostMatrix matrix = host.write(host.member(a, index));
    return callLapack(host, kGeqrf, matrix.type,
                      {matrix.rows, matrix.columns, matrix,
                       host.write(host.member(tau, index)).data, Workspace::Elements});
  });
}

void LeastSquares::computeOnHost(Host& all) const {
  computeMembers(all, count, info, [&](Host& host, int64_t index) {
    return solveOverdetermined(host, host.write(host.member(a, index)),
                               host.write(host.member(b, index)));
  });
}

void LeastSquaresOfCopies::computeOnHost(Host& all) const {
  computeMembers(all, 1, info, [&](Host& host, int64_t /*index*/) {
    const HostMatrix sides = copyOf(host, host.read(b));
    const int code = solveOverdetermined(host, copyOf(host, host.read(a)), sides);
    convert(sides.block(0, 0, x.rows, x.columns), host.write(x));
    return code;
  });
}

}  // namespace anywarp::math
