// LU, Cholesky, LDL and QR, and what is done with their factors. They keep LAPACK's conventions.
//
// `info` has an element for each member of a batch, or no address if it is not wanted. The pivots
// of all members are one vector, of 32 or 64 bits; without an address, rows are not exchanged.
#pragma once

#include "math/dispatch.h"
#include "math/solver/cost.h"

namespace anywarp::math {

struct LuFactorization {
  Matrices a;
  Vector pivots;
  int64_t count;
  Vector info;

  const char* name() const { return "getrf"; }
  double cost() const { return costInLapack(a.first, count); }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

struct LuSolution {
  Transpose op;
  Matrices a;
  Vector pivots;
  Matrices b;
  int64_t count;
  Vector info;

  const char* name() const { return "getrs"; }
  double cost() const { return costInLapack(b.first, count); }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

struct LuInversion {
  Matrices a;
  Vector pivots;
  Matrices inverse;
  int64_t count;
  Vector info;

  const char* name() const { return "getri"; }
  double cost() const { return costInLapack(a.first, count); }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

struct Inversion {
  Matrices a;
  Matrices inverse;
  int64_t count;
  Vector info;

  const char* name() const { return "matinv"; }
  double cost() const { return costInLapack(a.first, count); }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

/// X = A \ B.
struct Solution {
  Matrix a;
  Vector pivots;
  Matrix b;
  Matrix x;
  Vector info;

  const char* name() const { return "gesv"; }
  double cost() const { return costInLapack(a, 1); }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

/// LAPACK's laswp, with rows counted from 1. `pivots` has one for each of them.
struct RowExchange {
  Matrix a;
  int64_t firstRow;
  Vector pivots;
  bool backwards;

  const char* name() const { return "laswp"; }
  double cost() const { return 0; }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

struct CholeskyFactorization {
  Triangle triangle;
  Matrices a;
  int64_t count;
  Vector info;

  const char* name() const { return "potrf"; }
  double cost() const { return costInLapack(a.first, count); }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

/// It has one `info` for the whole batch.
struct CholeskySolution {
  Triangle triangle;
  Matrices a;
  Matrices b;
  int64_t count;
  Vector info;

  const char* name() const { return "potrs"; }
  double cost() const { return costInLapack(b.first, count); }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

/// In place. The square is L'L or U U', and that of the inverse undoes Cholesky's factors.
struct TriangleFunction {
  enum class Kind { Inverse, Square, SquareOfInverse };

  Kind kind;
  Triangle triangle;
  Diagonal diagonal;
  Matrix a;
  Vector info;

  const char* name() const {
    return std::array{"trtri", "lauum", "potri"}.at(static_cast<size_t>(kind));
  }
  double cost() const { return costInLapack(a, 1); }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

void factorLdl(const Stream& stream, Triangle triangle, const Matrix& a, const Vector& pivots,
               const Vector& info);
void solveWithLdl(const Stream& stream, Triangle triangle, const Matrix& a, const Vector& pivots,
                  const Matrix& b, const Vector& info);
void invertWithLdl(const Stream& stream, Triangle triangle, const Matrix& a, const Vector& pivots,
                   const Vector& info);

struct QrFactorization {
  Matrices a;
  Matrices tau;
  int64_t count;
  Vector info;

  const char* name() const { return "geqrf"; }
  double cost() const { return costInLapack(a.first, count); }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

/// For matrices with no more columns than rows. The solutions replace the first rows of B.
struct LeastSquares {
  Matrices a;
  Matrices b;
  int64_t count;
  Vector info;

  const char* name() const { return "gels"; }
  double cost() const { return costInLapack(a.first, count); }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

/// The same, leaving A and B as they are.
struct LeastSquaresOfCopies {
  Matrix a;
  Matrix b;
  Matrix x;
  Vector info;

  const char* name() const { return "gels"; }
  double cost() const { return costInLapack(a, 1); }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

}  // namespace anywarp::math
