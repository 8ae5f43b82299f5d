// Tensors as kernels see them.
#pragma once

#include <optional>

#include "math/dnn/kernels/parameters.h"
#include "math/dnn/tensor.h"
#include "math/kernels/batch.h"

namespace anywarp::math::dnn {

/// A matrix for each image, with a row for each place and a column for each channel. With
/// `oneRow`, each element of an image is a column. Nothing if its axes do not join so.
std::optional<Batch> imagesOf(const Tensor& tensor, bool oneRow);
bool allHaveImages(std::initializer_list<Tensor> tensors, bool oneRow);

Blend blendOf(const Output& output, const Elements& elements);

}  // namespace anywarp::math::dnn
