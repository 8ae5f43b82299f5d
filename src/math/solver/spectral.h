// Eigenvalues and singular values.
//
// A matrix that is not finite, or for which the iteration fails, gets NaN for all results and a
// positive `info`.
#pragma once

#include "math/dispatch.h"
#include "math/view.h"

namespace anywarp::math {

/// The members of a batch follow each other without gaps.
struct HermitianProblem {
  Matrix a;  // gets the vectors
  Triangle triangle;
  bool vectors;
  Vector values;  // increasing
  Vector info;    // its size is that of the batch
  int failureCode;

  /// Whether the algorithms in lanewise/ can solve it.
  Verdict suitsLanes() const;

  const char* name() const { return "eigh"; }
  double cost() const;
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

/// LAPACK's three kinds: A x = l B x, A B x = l x and B A x = l x. B gets its Cholesky factor.
struct Pencil {
  int kind = 0;  // 0 for none
  Matrix b;
};

/// Which values are kept, and moved to the front with their vectors.
struct Selection {
  int64_t first = 0;
  int64_t count = 0;
  /// If this is wanted, it is those in (above, upTo], and the caller waits for their count.
  Result found;
  double above = 0;
  double upTo = 0;
};

/// For one matrix. If B is not positive definite, `info` is the order plus that of its first minor
/// that is not, and if it is not finite, the order plus 1.
struct PencilProblem {
  HermitianProblem standard;
  Pencil pencil;
  Selection selection;

  const char* name() const { return "eigh"; }
  double cost() const { return standard.cost(); }
  bool returnsToHost() const { return selection.found.onHost; }
  void computeOnHost(Host& host) const;
  Verdict suitsKernels(const Capabilities& device) const;
  void launchKernels(const Stream& stream) const;
};

void eigh(const Stream& stream, const HermitianProblem& problem);
void eigh(const Stream& stream, const HermitianProblem& problem, const Pencil& pencil,
          const Selection& selection);

/// Real values are the real parts and then the imaginary ones. Unwanted vectors have no columns.
void eig(const Stream& stream, const Matrix& a, const Vector& values, const Matrix& left,
         const Matrix& right, const Vector& info);

/// A = U diag(values) V'. Each result gets as many of the first values or columns as it has room
/// for.
struct SingularProblem {
  Matrices a;       // U or V may take its place
  Matrices values;  // a column, decreasing
  Matrices u;
  Operand v;
  Vector info;  // its size is that of the batch
  int failureCode;
  bool keepsA = false;
  /// If wanted, on the host: the Frobenius norm of A - U S V', or with fewer values than A has, how
  /// far that of U S V' is from that of S.
  Result residuals;

  /// Whether the algorithms in lanewise/ can solve it.
  Verdict suitsLanes() const;

  const char* name() const { return "svd"; }
  double cost() const;
  bool returnsToHost() const { return residuals.onHost; }
  void computeOnHost(Host& host) const;
  Verdict suitsKernels(const Capabilities& device) const;
  void launchKernels(const Stream& stream) const;
};

void svd(const Stream& stream, const SingularProblem& problem);

}  // namespace anywarp::math
