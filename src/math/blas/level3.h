// Operations on matrices with a structure. gemm.h has the general product.
#pragma once

#include "math/blas/level2.h"
#include "math/dispatch.h"

namespace anywarp::math {

void symm(const Stream& stream, Symmetry symmetry, Side side, Triangle triangle,
          const Scalar& alpha, const Matrix& a, const Matrix& b, const Scalar& beta,
          const Matrix& c);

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
};

inline void updateRank(const Stream& stream, const RankUpdate& update) { dispatch(stream, update); }

struct TriangularFactor {
  Side side;
  Triangle triangle;
  Transpose op;
  Diagonal diagonal;
};

void trsm(const Stream& stream, const TriangularFactor& factor, const Scalar& alpha,
          const Matrices& a, const Matrices& b, int64_t count);
/// C may be B.
void trmm(const Stream& stream, const TriangularFactor& factor, const Scalar& alpha,
          const Matrix& a, const Matrix& b, const Matrix& c);

}  // namespace anywarp::math
