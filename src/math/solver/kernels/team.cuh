#pragma once

#include "math/kernels/elements.cuh"
#include "math/solver/lanewise/reflectors.h"

namespace anywarp::math {

/// A reflector in shared memory. A block applies it with a thread for each row or column, and all
/// its threads make each call.
template <typename T, int kLongest>
class TeamReflector {
 public:
  using R = RealOf<T>;

  /// The one whose adjoint takes the first `size` threads' elements to (beta, 0 ...). Returns beta.
  ANYWARP_LANES R make(T own, int size) {
    __syncthreads();
    parts_[threadIdx.x] = own;
    __syncthreads();
    if (threadIdx.x == 0) {
      parts_[kLongest] = lanewise::makeReflector(&parts_[0], size, beta_);
    }
    __syncthreads();
    return beta_;
  }

  /// A = H'A.
  ANYWARP_LANES void fromLeft(lanewise::Grid<T> a) {
    if (threadIdx.x < a.columns) {
      lanewise::reflectColumns(&parts_[0], conjugate(tau()),
                               {&a(0, threadIdx.x), a.rows, 1, a.leading});
    }
    __syncthreads();
  }

  /// A = A H.
  ANYWARP_LANES void fromRight(lanewise::Grid<T> a) {
    if (threadIdx.x < a.rows) {
      lanewise::reflectRows(&parts_[0], tau(), {&a(threadIdx.x, 0), 1, a.columns, a.leading});
    }
    __syncthreads();
  }

  /// The thread's element of the vector, but tau for the first, which is 1.
  ANYWARP_LANES T packed() { return threadIdx.x == 0 ? tau() : parts_[threadIdx.x]; }

 private:
  ANYWARP_LANES T tau() { return parts_[kLongest]; }

  Uninitialized<T, kLongest + 1> parts_;
  R beta_;
};

}  // namespace anywarp::math
