// Operations that make a sparse matrix. The program runs each twice: first to learn how many
// entries there are, and then to get them. Indices come out sorted.
#pragma once

#include "math/dispatch.h"
#include "math/sparse/matrix.h"
#include "math/view.h"

namespace anywarp::math {

/// It gets those of these that have an address and a size.
struct Destination {
  SparseMatrix matrix;
  Result count;  // of entries, or of blocks
  Vector rowCounts;
};

/// From CSR to CSC, it takes indices of 32 bits with one base, and gives no counts.
struct SparseConversion {
  SparseMatrix from;
  Destination to;

  const char* name() const { return "a sparse conversion"; }
  double cost() const { return 0; }
  bool returnsToHost() const { return to.count.onHost; }
  void computeOnHost(Host& host) const;
  Verdict suitsKernels(const Capabilities& device) const;
  void launchKernels(const Stream& stream) const;
};

/// To CSR, CSC or COO.
struct DenseToSparse {
  Operand from;
  Destination to;

  const char* name() const { return "dense to sparse"; }
  double cost() const { return 20.0 * from.matrices.first.size(); }
  bool returnsToHost() const { return to.count.onHost; }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

struct SparseToDense {
  SparseMatrix from;
  Operand to;

  const char* name() const { return "sparse to dense"; }
  double cost() const { return 0; }
  void computeOnHost(Host& host) const;
  Verdict suitsKernels(const Capabilities& device) const;
  void launchKernels(const Stream& stream) const;
};

/// Leaves out the entries of up to that magnitude.
void dropEntries(const Stream& stream, const SparseMatrix& from, const Destination& to,
                 double dropped);

/// alpha A + beta B, in CSR. Without values for it, the scalars are not read.
void addSparse(const Stream& stream, const Scalar& alpha, const SparseMatrix& a, const Scalar& beta,
               const SparseMatrix& b, const Destination& to);
/// C = alpha A B + beta C, in CSR. Unless beta is zero, C has the product's pattern.
void multiplySparse(const Stream& stream, const Scalar& alpha, const SparseOperand& a,
                    const SparseOperand& b, const Scalar& beta, const Destination& to);

}  // namespace anywarp::math
