// Spatial transformers. A grid has a point (x, y) for each pixel of each result: -1 and 1 are the
// centres of the image's first and last pixels, and around the image are zeros.
#pragma once

#include "math/dnn/tensor.h"
#include "math/stream.h"

namespace anywarp::math::dnn {

/// `theta` has a matrix of 2 by 3 for each image.
void affineGrid(const Stream& stream, const Tensor& theta, const Tensor& grid);
void affineGridGradient(const Stream& stream, const Tensor& dGrid, const Tensor& dTheta);

void sampleBilinearly(const Stream& stream, const Tensor& x, const Tensor& grid, const Output& y);
void samplingGradient(const Stream& stream, const Tensor& x, const Tensor& grid, const Tensor& dy,
                      const Output& dx, const Output& dGrid);

}  // namespace anywarp::math::dnn
