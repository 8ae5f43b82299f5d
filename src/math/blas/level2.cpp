#include "math/blas/level2.h"

namespace anywarp::math {

void gemv(const Stream& stream, Transpose op, const Scalar& alpha, const Matrices& a,
          const Vectors& x, const Scalar& beta, const Vectors& y, int64_t count) {
  if (a.first.size() > 0) {
    dispatch(stream, Gemv{op, alpha, a, x, beta, y, count});
  }
}

void gbmv(const Stream& stream, Transpose op, const Scalar& alpha, const Matrix& band,
          int64_t below, const Vector& x, const Scalar& beta, const Vector& y) {
  dispatch(stream, Gbmv{op, alpha, band, below, x, beta, y});
}

void symv(const Stream& stream, Symmetry symmetry, const Scalar& alpha, const StoredTriangle& a,
          const Vector& x, const Scalar& beta, const Vector& y) {
  dispatch(stream, Symv{symmetry, alpha, a, x, beta, y});
}

void applyTriangle(const Stream& stream, TriangularAction action, Transpose op, Diagonal diagonal,
                   const StoredTriangle& a, const Vector& x) {
  dispatch(stream, AppliedTriangle{action, op, diagonal, a, x});
}

void ger(const Stream& stream, bool conjugate, const Scalar& alpha, const Vector& x,
         const Vector& y, const Matrix& a) {
  dispatch(stream, Ger{conjugate, alpha, x, y, a});
}

void syr(const Stream& stream, Symmetry symmetry, const Scalar& alpha, const Vector& x,
         const StoredTriangle& a) {
  dispatch(stream, Syr{symmetry, alpha, x, std::nullopt, a});
}

void syr2(const Stream& stream, Symmetry symmetry, const Scalar& alpha, const Vector& x,
          const Vector& y, const StoredTriangle& a) {
  dispatch(stream, Syr{symmetry, alpha, x, y, a});
}

}  // namespace anywarp::math
