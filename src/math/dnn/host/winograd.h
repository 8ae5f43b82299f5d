// Filters of 3 by 3 with 16 multiplications for each 2 by 2 outputs, where the definition has 36:
// Winograd's F(2x2, 3x3), after Lavin and Gray. Larger tiles would save more. But these only add
// and halve, so they round about as the definition does, and an output depends on its own window
// alone.
#pragma once

#include "math/dnn/convolution.h"

namespace anywarp::math::dnn {

bool suitsWinograd(const Convolution& convolution);
/// Returns false if a result is not finite, as the transforms may have subtracted infinities or
/// overflowed. Another method must then do the work, and finds what beta scales unchanged.
bool convolveByWinograd(Host& host, const Convolution& convolution);

}  // namespace anywarp::math::dnn
