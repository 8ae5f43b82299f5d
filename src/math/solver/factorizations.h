// LU, Cholesky, LDL and QR, and what is done with their factors. They keep LAPACK's conventions.
//
// `info` has an element for each member of a batch, or no address if it is not wanted. The pivots
// of all members are one vector, of 32 or 64 bits; without an address, rows are not exchanged.
#pragma once

#include "math/stream.h"

namespace anywarp::math {

void factorLu(const Stream& stream, const Matrices& a, const Vector& pivots, int64_t count,
              const Vector& info);
void solveWithLu(const Stream& stream, Transpose op, const Matrices& a, const Vector& pivots,
                 const Matrices& b, int64_t count, const Vector& info);
void invertWithLu(const Stream& stream, const Matrices& a, const Vector& pivots,
                  const Matrices& inverse, int64_t count, const Vector& info);
void invert(const Stream& stream, const Matrices& a, const Matrices& inverse, int64_t count,
            const Vector& info);
/// X = A \ B.
void solve(const Stream& stream, const Matrix& a, const Vector& pivots, const Matrix& b,
           const Matrix& x, const Vector& info);
/// LAPACK's laswp, with rows counted from 1. `pivots` has one for each of them.
void exchangeRows(const Stream& stream, const Matrix& a, int64_t firstRow, const Vector& pivots,
                  bool backwards);

void factorCholesky(const Stream& stream, Triangle triangle, const Matrices& a, int64_t count,
                    const Vector& info);
/// It has one `info` for the whole batch.
void solveWithCholesky(const Stream& stream, Triangle triangle, const Matrices& a,
                       const Matrices& b, int64_t count, const Vector& info);
void invertWithCholesky(const Stream& stream, Triangle triangle, const Matrix& a,
                        const Vector& info);
void invertTriangle(const Stream& stream, Triangle triangle, Diagonal diagonal, const Matrix& a,
                    const Vector& info);
/// LAPACK's lauum.
void squareTriangle(const Stream& stream, Triangle triangle, const Matrix& a, const Vector& info);

void factorLdl(const Stream& stream, Triangle triangle, const Matrix& a, const Vector& pivots,
               const Vector& info);
void solveWithLdl(const Stream& stream, Triangle triangle, const Matrix& a, const Vector& pivots,
                  const Matrix& b, const Vector& info);
void invertWithLdl(const Stream& stream, Triangle triangle, const Matrix& a, const Vector& pivots,
                   const Vector& info);

void factorQr(const Stream& stream, const Matrices& a, const Matrices& tau, int64_t count,
              const Vector& info);
/// For matrices with no more columns than rows. The solutions replace the first rows of B.
void solveLeastSquares(const Stream& stream, const Matrices& a, const Matrices& b, int64_t count,
                       const Vector& info);
/// The same, leaving A and B as they are.
void solveLeastSquares(const Stream& stream, const Matrix& a, const Matrix& b, const Matrix& x,
                       const Vector& info);

}  // namespace anywarp::math
