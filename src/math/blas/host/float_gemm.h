// Products of floats with AVX2. A network's weights come from main memory and meet few columns, and
// BLAS waits for each block of them as it packs it. This asks for the next while it multiplies.
#pragma once

#include "math/host/host.h"
#include "math/view.h"

namespace anywarp::math {

bool suitsFloatGemm(const View& a);

/// D = alpha A B + beta C, on one thread. C may be D, or one column with a leading dimension of 0.
/// It is not read if beta is zero.
void multiplyFloats(Host& host, float alpha, const View& a, const View& b, float beta,
                    const HostMatrix& c, const HostMatrix& d);

}  // namespace anywarp::math
