// Operations on matrices with a structure. gemm.h has the general product.
#pragma once

#include "math/blas/level2.h"
#include "math/dispatch.h"

namespace anywarp::math {

/// C = alpha A B + beta C, or with B A, for an A of which one triangle is stored.
struct SymmetricProduct {
  Symmetry symmetry;
  Side side;
  Triangle triangle;
  Scalar alpha;
  Matrix a;
  Matrix b;
  Scalar beta;
  Matrix c;

  const char* name() const { return "symm"; }
  double cost() const { return 1.0 * c.size() * a.rows; }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

/// One triangle of C = alpha op(A) op(B)' + beta C.
struct RankUpdate {
  enum class Terms { AA, AB, ABAndBA };

  Terms terms;
  Symmetry symmetry;
  Triangle triangle;
  bool transposed;
  Scalar alpha;
  Matrix a;  // narrow types are computed in C's
  Matrix b;
  Scalar beta;
  Matrix c;

  const char* name() const { return "syrk"; }
  double cost() const { return 1.0 * a.size() * c.rows; }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

struct TriangularFactor {
  Side side;
  Triangle triangle;
  Transpose op;
  Diagonal diagonal;
};

struct TriangularSolution {
  TriangularFactor factor;
  Scalar alpha;
  Matrices a;
  Matrices b;
  int64_t count;

  const char* name() const { return "trsm"; }
  double cost() const { return 1.0 * count * b.first.size() * a.first.rows; }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

/// C may be B.
struct TriangularProduct {
  TriangularFactor factor;
  Scalar alpha;
  Matrix a;
  Matrix b;
  Matrix c;

  const char* name() const { return "trmm"; }
  double cost() const { return 1.0 * c.size() * a.rows; }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

}  // namespace anywarp::math
