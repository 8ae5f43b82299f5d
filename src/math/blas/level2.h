// Operations on a matrix and vectors.
#pragma once

#include <optional>

#include "math/dispatch.h"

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
struct Gemv {
  Transpose op;
  Scalar alpha;
  Matrices a;
  Vectors x;
  Scalar beta;
  Vectors y;
  int64_t count = 1;

  const char* name() const { return "gemv"; }
  double cost() const { return 1.0 * count * a.first.size(); }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

/// The same for one banded matrix.
struct Gbmv {
  Transpose op;
  Scalar alpha;
  Matrix band;    // has a row for each diagonal
  int64_t below;  // how many of them lie below the main one
  Vector x;
  Scalar beta;
  Vector y;

  const char* name() const { return "gbmv"; }
  double cost() const { return band.size(); }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

/// The same for a matrix of which one triangle is stored.
struct Symv {
  Symmetry symmetry;
  Scalar alpha;
  StoredTriangle a;
  Vector x;
  Scalar beta;
  Vector y;

  const char* name() const { return "symv"; }
  double cost() const { return a.storage.size(); }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

/// x = op(A) x, or op(A)^-1 x.
struct AppliedTriangle {
  TriangularAction action;
  Transpose op;
  Diagonal diagonal;
  StoredTriangle a;
  Vector x;

  bool solves() const { return action == TriangularAction::Solve; }

  const char* name() const { return solves() ? "trsv" : "trmv"; }
  double cost() const { return solves() ? 0 : a.storage.size(); }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

/// A += alpha x y'.
struct Ger {
  bool conjugate;  // of y
  Scalar alpha;
  Vector x;
  Vector y;
  Matrix a;

  const char* name() const { return "ger"; }
  double cost() const { return a.size(); }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

/// One triangle of A += alpha x x', or of A += alpha x y' + (alpha x y')'.
struct Syr {
  Symmetry symmetry;
  Scalar alpha;
  Vector x;
  std::optional<Vector> y;
  StoredTriangle a;

  const char* name() const { return y ? "syr2" : "syr"; }
  double cost() const { return a.storage.size(); }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

void gemv(const Stream& stream, Transpose op, const Scalar& alpha, const Matrices& a,
          const Vectors& x, const Scalar& beta, const Vectors& y, int64_t count);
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
