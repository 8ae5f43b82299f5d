// Householder's reductions to two diagonals. They leave their reflectors as LAPACK's do.
//
// The matrix is a spreadTemporary(), and so large that what underflows in a square does not matter.
#pragma once

#include "math/solver/host/divide.h"

namespace anywarp::math {

/// Of a lower triangle.
void reduceToTridiagonal(Host& host, const HostMatrix& a, const HostDiagonals& result,
                         const HostVector& tau);
/// Of a matrix with at least as many rows as columns.
void reduceToBidiagonal(Host& host, const HostMatrix& a, const HostDiagonals& result,
                        const HostVector& leftTau, const HostVector& rightTau);

}  // namespace anywarp::math
