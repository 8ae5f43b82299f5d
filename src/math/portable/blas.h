// BLAS on a device whose memory the host does not share. These do what the functions of the same
// names in math/blas do. Those that return false leave a rare form to the host.
#pragma once

#include <optional>
#include <span>

#include "math/blas/gemm.h"
#include "math/blas/level2.h"
#include "math/portable/parameters.h"

namespace anywarp::math::portable {

using Combination = CombineParameters::Kind;
using Reduction = ReduceParameters::Kind;

bool combine(const Stream& stream, Combination kind, const Vector& x, const Vector& y,
             std::span<const Scalar> factors = {});
bool reduce(const Stream& stream, Reduction kind, const Vector& x, const Result& result,
            const Vector& y = {}, bool conjugate = false);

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
/// Without `y` it is syr.
void syr2(const Stream& stream, Symmetry symmetry, const Scalar& alpha, const Vector& x,
          const std::optional<Vector>& y, const StoredTriangle& a);

void gemm(const Stream& stream, const Gemm& product);

}  // namespace anywarp::math::portable
