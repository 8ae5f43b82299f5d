#pragma once

namespace anywarp::math::lanewise {

/// The longest side of a matrix, in a kernel's thread and in one of the host's lanes.
inline constexpr int kLongestSideInThread = 32;
inline constexpr int kLongestSideOnHost = 32;

#ifdef __CUDACC__
inline constexpr int kLongestSide = kLongestSideInThread;
#else
inline constexpr int kLongestSide = kLongestSideOnHost;
#endif

}  // namespace anywarp::math::lanewise
