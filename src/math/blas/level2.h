// Operations on a matrix and vectors.
#pragma once

#include "math/stream.h"

namespace anywarp::math {

enum class Symmetry { Symmetric, Hermitian };
enum class TriangularAction { Multiply, Solve };

/// One triangle of a square matrix.
struct StoredTriangle {
  enum class Form { Full, Banded, Packed };

  Form form;
  Triangle triangle;
  int64_t order;
  Matrix storage;  // a band has a row for each diagonal, and a packed triangle is one column
};

/// Each vector is a matrix of one row.
struct Vectors {
  Matrices rows;
  bool reversed = false;
};

/// y = alpha op(A) x + beta y, for a batch. Narrow types are computed in float.
void gemv(const Stream& stream, Transpose op, const Scalar& alpha, const Matrices& a,
          const Vectors& x, const Scalar& beta, const Vectors& y, int64_t count);
/// `band` has a row for each diagonal, of which `below` lie below the main one.
void gbmv(const Stream& stream, Transpose op, const Scalar& alpha, const Matrix& band,
          int64_t below, const Vector& x, const Scalar& beta, const Vector& y);
void symv(const Stream& stream, Symmetry symmetry, const Scalar& alpha, const StoredTriangle& a,
          const Vector& x, const Scalar& beta, const Vector& y);
void applyTriangle(const Stream& stream, TriangularAction action, Transpose op, Diagonal diagonal,
                   const StoredTriangle& a, const Vector& x);

void ger(const Stream& stream, bool conjugate, const Scalar& alpha, const Vector& x,
         const Vector& y, const Matrix& a);
void syr(const Stream& stream, Symmetry symmetry, const Scalar& alpha, const Vector& x,
         const StoredTriangle& a);
void syr2(const Stream& stream, Symmetry symmetry, const Scalar& alpha, const Vector& x,
          const Vector& y, const StoredTriangle& a);

/// Between the full and the packed form.
void copyTriangle(const Stream& stream, const StoredTriangle& from, const StoredTriangle& to);

}  // namespace anywarp::math
