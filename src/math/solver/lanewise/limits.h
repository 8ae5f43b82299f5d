#pragma once

namespace anywarp::math::lanewise {

/// The longest side of a matrix.
inline constexpr int kLongestSide = 32;

}  // namespace anywarp::math::lanewise
