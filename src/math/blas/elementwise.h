#pragma once

#include "math/dispatch.h"
#include "math/view.h"

namespace anywarp::math {

/// C = alpha A + beta B, for a batch, computed in alpha's type or a wider one. An operand whose
/// factor is zero is not read. C may be one of the others if it is seen the same way.
struct MatrixSum {
  Scalar alpha;
  Operand a;
  Scalar beta;
  Operand b;
  Operand c;
  int64_t count;

  const char* name() const { return "geam"; }
  double cost() const { return 1.0 * count * c.matrices.first.size(); }
  void computeOnHost(Host& host) const;
  Verdict suitsKernels(const Capabilities& device) const;
  void launchKernels(const Stream& stream) const;
};

/// C = diag(x) A, or A diag(x).
struct DiagonalProduct {
  Side side;
  Matrix a;
  Vector x;
  Matrix c;

  const char* name() const { return "dgmm"; }
  double cost() const { return c.size(); }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

}  // namespace anywarp::math
