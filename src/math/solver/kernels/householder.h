// Householder's reflectors, a block at a time, so that products do nearly all the work.
#pragma once

#include "math/kernels/batch.h"

namespace anywarp::math {

/// As a QR factorization leaves them: below the diagonal, with a factor for each. Q is their
/// product.
struct ReflectorBatch {
  Batch vectors;
  Batch tau;

  int64_t size() const { return tau.rows; }
  ReflectorBatch slice(int64_t first, int64_t most) const;

  /// Replaces the matrix in `vectors` by R and the reflectors.
  void factor(const Stream& stream) const;
  /// C = Q C, or Q'C.
  void apply(const Stream& stream, const Batch& c, bool adjoint = false) const;
  /// The first columns of Q. They may not lie where the reflectors do.
  void form(const Stream& stream, const Batch& q) const;
};

/// The product of a few is I - V T V', or I - Y V'.
class BlockReflector {
 public:
  BlockReflector(const Stream& stream, const ReflectorBatch& reflectors);

  void apply(const Batch& c, bool adjoint) const;

  const Batch& v() const { return v_; }
  const Batch& t() const { return t_; }
  const Batch& y() const { return y_; }

 private:
  Stream stream_;
  TemporaryBatch v_;
  TemporaryBatch t_;
  TemporaryBatch y_;
};

}  // namespace anywarp::math
