// Divide and conquer on the host. It needs hasWideVectors().
#pragma once

#include "math/host/host.h"

namespace anywarp::math {

/// A real symmetric tridiagonal matrix, or an upper bidiagonal one, whose elements are finite.
struct HostDiagonals {
  HostVector diagonal;
  HostVector beside;  // as long as the diagonal. Its last element is ignored.
  bool singular;

  /// The values replace the diagonal: eigenvalues increase, and singular values decrease. U and V,
  /// which may be complex, get as many vectors as they have columns. False if an iteration fails.
  bool decompose(Host& host, const HostMatrix& u, const HostMatrix& v) const;
};

}  // namespace anywarp::math
