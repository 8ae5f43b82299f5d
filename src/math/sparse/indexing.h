// Operations on sparse vectors, and on arrays of indices.
#pragma once

#include "math/sparse/matrix.h"
#include "math/stream.h"

namespace anywarp::math {

void gather(const Stream& stream, const Vector& from, const SparseVector& to);
void scatter(const Stream& stream, const SparseVector& from, const Vector& to);
/// y = alpha x + beta y.
void addSparseVector(const Stream& stream, const Scalar& alpha, const SparseVector& x,
                     const Scalar& beta, const Vector& y);
void dotSparse(const Stream& stream, bool conjugate, const SparseVector& x, const Vector& y,
               const Result& result);

/// For each row of CSR and in all, the values whose magnitude is above the level.
void countLarger(const Stream& stream, const SparseMatrix& matrix, double level,
                 const Vector& counts, const Result& total);

void countUp(const Stream& stream, const Vector& indices);
/// Between COO's sorted rows and CSR's offsets.
void compressIndices(const Stream& stream, const Vector& indices, const Vector& starts,
                     int64_t base);
void expandIndices(const Stream& stream, const Vector& starts, const Vector& indices, int64_t base);

/// These sorts are stable, and move `carried` along if it has an address.
void sortPairs(const Stream& stream, const Vector& major, const Vector& minor,
               const Vector& carried);
void sortWithinRows(const Stream& stream, const Vector& starts, int64_t base, const Vector& indices,
                    const Vector& carried);

}  // namespace anywarp::math
