#pragma once

#include <vector>

#include "math/dispatch.h"

namespace anywarp::math {

/// Element `i` of each diagonal lies in row `i`. A batch has its systems in the columns of these,
/// or in their rows if it is interleaved. A single system may have several right-hand sides.
struct BandedSystems {
  std::vector<Matrix> diagonals;  // three or five, from the lowest
  Matrix sides;                   // gets the solutions, or NaN for a singular matrix
  bool interleaved = false;

  const char* name() const { return "a banded solve"; }
  double cost() const { return 20.0 * sides.size(); }
  void computeOnHost(Host& host) const;
};

/// With partial pivoting.
void solveBanded(const Stream& stream, const BandedSystems& systems);

}  // namespace anywarp::math
