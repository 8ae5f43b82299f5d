// LAPACK's reductions by Householder's reflectors, and the orthogonal matrices that they stand for.
#pragma once

#include "math/stream.h"

namespace anywarp::math {

/// What a reduction leaves, with a factor in `tau` for each reflector.
struct Reflectors {
  enum class From { Qr, Tridiagonal, BidiagonalLeft, BidiagonalRight };

  From from;
  Matrix vectors;
  Vector tau;
  Triangle triangle = Triangle::Lower;  // of a tridiagonal reduction
};

void tridiagonalize(const Stream& stream, const Reflectors& a, const Vector& diagonal,
                    const Vector& beside, const Vector& info);
void bidiagonalize(const Stream& stream, const Matrix& a, const Vector& diagonal,
                   const Vector& beside, const Vector& leftTau, const Vector& rightTau,
                   const Vector& info);

/// In place. `reduced` is LAPACK's K: the other side of the matrix that was reduced.
void formProduct(const Stream& stream, const Reflectors& reflectors, int64_t reduced,
                 const Vector& info);
/// For those of a QR factorization or a tridiagonal reduction.
void applyProduct(const Stream& stream, const Reflectors& reflectors, Side side, Transpose op,
                  const Matrix& c, const Vector& info);
/// LAPACK's larft, for reflectors in columns.
void formBlockFactor(const Stream& stream, const Reflectors& reflectors, bool backwards,
                     const Matrix& t);

}  // namespace anywarp::math
