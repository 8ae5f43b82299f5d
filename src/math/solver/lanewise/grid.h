// The algorithms in this folder solve a small matrix in each SIMD lane of the host, or in each
// thread of a kernel. These are their matrices and vectors.
#pragma once

#include "math/lanewise.h"
#include "math/solver/lanewise/limits.h"

namespace anywarp::math::lanewise {

/// A matrix by columns.
template <typename E>
struct Grid {
  E* data;
  int rows;
  int columns;
  int leading;

  ANYWARP_LANES E& operator()(int row, int column) const { return data[row + column * leading]; }
  ANYWARP_LANES Grid from(int row, int column) const {
    return {&(*this)(row, column), rows - row, columns - column, leading};
  }
  /// With a row for each part of a complex element.
  ANYWARP_LANES Grid<RealOf<E>> parts() const {
    constexpr int kParts = std::is_same_v<E, RealOf<E>> ? 1 : 2;
    return {reinterpret_cast<RealOf<E>*>(data), rows * kParts, columns, leading * kParts};
  }
};

/// A number for each row or column. Kernels cannot call the members of std::array.
template <typename E>
using Line = E[kLongestSide];  // NOLINT(modernize-avoid-c-arrays)

}  // namespace anywarp::math::lanewise
