// Sparse triangular solves, and the incomplete factorizations that are made for them.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "math/sparse/matrix.h"
#include "math/stream.h"
#include "math/view.h"

namespace anywarp::math {

/// The first row, or row of blocks, whose diagonal was missing or zero, from the matrix's base. It
/// is -1 if there was none, and is set in the operation's turn.
using ZeroPivot = std::shared_ptr<std::atomic<int64_t>>;

/// Entries on the other side of the diagonal are ignored.
struct SparseTriangle {
  SparseOperand operand;
  Triangle triangle;
  Diagonal diagonal;
  Vector newDiagonal;  // if it has an address, it stands for the stored one
};

/// X = alpha A^-1 B. They may be the same memory. `pivot` may be null.
void solveSparse(const Stream& stream, const Scalar& alpha, const SparseTriangle& a,
                 const Operand& b, const Operand& x, const ZeroPivot& pivot);

void findMissingDiagonal(const Stream& stream, const SparseMatrix& a, const ZeroPivot& pivot);
/// Waits, and returns whether there was one.
bool reportZeroPivot(const Stream& stream, const ZeroPivot& pivot, const Result& position);

/// A pivot whose magnitude is at most the tolerance is replaced by the value.
struct Boost {
  Scalar tolerance;
  Scalar value;
};

/// In place, with no fill. The rows must be sorted.
void factorIncompleteLu(const Stream& stream, const SparseMatrix& a,
                        const std::optional<Boost>& boost, const ZeroPivot& pivot);
/// Of the lower triangle.
void factorIncompleteCholesky(const Stream& stream, const SparseMatrix& a, const ZeroPivot& pivot);

}  // namespace anywarp::math
