// Operations on sparse vectors, and on arrays of indices.
#pragma once

#include "math/dispatch.h"
#include "math/sparse/matrix.h"

namespace anywarp::math {

/// Gathers the sparse vector's values from the dense one, or scatters them there.
struct SparseMove {
  SparseVector sparse;
  Vector dense;
  bool scatters;

  const char* name() const { return scatters ? "scatter" : "gather"; }
  double cost() const { return 0; }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

/// y = alpha x + beta y.
void addSparseVector(const Stream& stream, const Scalar& alpha, const SparseVector& x,
                     const Scalar& beta, const Vector& y);
void dotSparse(const Stream& stream, bool conjugate, const SparseVector& x, const Vector& y,
               const Result& result);

/// For each row of CSR and in all, the values whose magnitude is above the level.
void countLarger(const Stream& stream, const SparseMatrix& matrix, double level,
                 const Vector& counts, const Result& total);

struct IdentityPermutation {
  Vector indices;

  const char* name() const { return "a permutation"; }
  double cost() const { return 0; }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

/// From COO's sorted rows to CSR's offsets.
struct IndexCompression {
  Vector indices;
  Vector starts;
  int64_t base;

  const char* name() const { return "coo2csr"; }
  double cost() const { return 0; }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

struct IndexExpansion {
  Vector starts;
  Vector indices;
  int64_t base;

  const char* name() const { return "csr2coo"; }
  double cost() const { return 0; }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

// The sorts take integers of 32 bits. They are stable, and move `carried` along if it has an
// address.

struct PairSort {
  Vector major;
  Vector minor;
  Vector carried;

  const char* name() const { return "coosort"; }
  double cost() const { return 0; }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

struct RowSort {
  Vector starts;
  int64_t base;
  Vector indices;
  Vector carried;

  const char* name() const { return "csrsort"; }
  double cost() const { return 20.0 * indices.size; }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

}  // namespace anywarp::math
