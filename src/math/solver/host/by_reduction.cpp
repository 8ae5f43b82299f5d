#include "math/solver/host/by_reduction.h"

#include <cmath>

#include "math/host/convert.h"
#include "math/host/fortran.h"
#include "math/host/vectorized.h"
#include "math/solver/host/block_reflectors.h"
#include "math/solver/host/copying.h"
#include "math/solver/host/divide.h"
#include "math/solver/host/reduction.h"
#include "math/solver/host/strips.h"
#include "math/solver/lanewise/limits.h"

namespace anywarp::math {
namespace {

ANYWARP_ROUTINE(kQrFirst, geqrf);

/// The power of two that makes the largest element about as large as sums of squares allow.
double safeFactor(Type type, double largest) {
  const bool single = realOf(type) == Type::F32;
  const int exponent = largest == 0 ? 0 : std::ilogb(largest);
  return std::ldexp(1.0, single ? std::min(40 - exponent, 100) : std::min(400 - exponent, 1000));
}

/// In a small matrix, no step is long enough to share.
Host hostFor(Host& host, const HostMatrix& a) {
  constexpr int64_t kLeastShared = 160 * 160;
  return a.size() < kLeastShared ? host.alone() : host.withOwnTemporaries();
}

HostMatrix workingCopy(Host& host, const View& a, double factor) {
  const HostMatrix copy = spreadTemporary(host, a.stored.type, a.rows(), a.columns());
  copyScaled(host, a, copy, factor);
  return copy;
}

HostDiagonals newDiagonals(Host& host, const HostVector& values, bool singular) {
  return {values, host.temporary(values.type, values.size), singular};
}

void unscale(Host& host, const HostVector& values, double factor) {
  const HostMatrix column{values.type, values.data, values.size, 1, values.size};
  copyScaled(host, {column}, column, 1 / factor);
}

HostMatrix withoutFirstRow(const HostMatrix& a, int64_t columns) {
  return a.block(1, 0, a.rows - 1, columns);
}

/// The vectors of a square's decomposition are in the corner. All else becomes the identity.
void embedCorner(const HostMatrix& u, int64_t order) {
  const int64_t known = std::min(order, u.columns);
  fill(u.block(order, 0, u.rows - order, known), 0);
  fill(u.block(0, known, u.rows, u.columns - known), 0);
  fill(u.diagonal().slice(known, u.columns - known), 1);
}

HostMatrix cornerOf(const HostMatrix& u, int64_t order) {
  return u.block(0, 0, order, std::min(order, u.columns));
}

/// For a matrix with at least as many rows as columns, which is lost.
bool svdOfTall(Host& host, const HostMatrix& a, const HostVector& values, const HostMatrix& u,
               const HostMatrix& v) {
  const int64_t order = a.columns;
  const HostVector leftTau = host.temporary(a.type, order);
  bool converged = false;
  // From this shape on, QR first takes fewer operations (Chan, 1982).
  if (3 * a.rows > 5 * order) {
    callLapack(host, kQrFirst, a.type, {a.rows, order, a, leftTau.data, Workspace::Elements});
    const HostMatrix r = workingCopy(host, {a.block(0, 0, order, order)}, 1);
    for (int64_t column = 0; column < order; ++column) {
      fill(r.column(column).slice(column + 1, order - column - 1), 0);
    }
    converged = svdOfTall(host, r, values, cornerOf(u, order), v);
  } else {
    const HostDiagonals diagonals = newDiagonals(host, values, /*singular=*/true);
    const HostVector rightTau = host.temporary(a.type, order);
    reduceToBidiagonal(host, a, diagonals, leftTau, rightTau);
    converged = diagonals.decompose(host, cornerOf(u, order), v);
    if (converged && v.columns > 0) {
      const View rows{a.block(0, 1, order - 1, order - 1), Transpose::Adjoint};
      applyReflectors(host, workingCopy(host, rows, 1), rightTau, withoutFirstRow(v, v.columns));
    }
  }
  if (converged && u.columns > 0) {
    embedCorner(u, order);
    applyReflectors(host, a, leftTau, u);
  }
  return converged;
}

}  // namespace

bool suitsReduction(const HostMatrix& a) {
  return a.shorterSide() > lanewise::kLongestSideOnHost && hasWideVectors();
}

bool eighByReduction(Host& host, const HostMatrix& a, Triangle triangle, double largest,
                     const HostVector& values) {
  Host own = hostFor(host, a);
  const double factor = safeFactor(a.type, largest);
  const HostMatrix lower = workingCopy(
      own, {a, triangle == Triangle::Upper ? Transpose::Adjoint : Transpose::No}, factor);
  const HostDiagonals diagonals = newDiagonals(own, values, /*singular=*/false);
  const HostVector tau = own.temporary(a.type, a.rows);
  reduceToTridiagonal(own, lower, diagonals, tau);
  if (!diagonals.decompose(own, {}, a)) {
    return false;
  }
  applyReflectors(own, withoutFirstRow(lower, a.rows - 1), tau, withoutFirstRow(a, a.rows));
  unscale(own, values, factor);
  return true;
}

// A wide matrix is decomposed as its adjoint, which exchanges U and V.
bool svdByReduction(Host& host, const HostMatrix& a, double largest, const HostVector& values,
                    const HostMatrix& u, const HostMatrix& v) {
  Host own = hostFor(host, a);
  const double factor = safeFactor(a.type, largest);
  const bool wide = a.rows < a.columns;
  const HostMatrix tall = workingCopy(own, {a, wide ? Transpose::Adjoint : Transpose::No}, factor);
  if (!svdOfTall(own, tall, values, wide ? v : u, wide ? u : v)) {
    return false;
  }
  unscale(own, values, factor);
  return true;
}

}  // namespace anywarp::math
