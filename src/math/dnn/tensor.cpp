#include "math/dnn/tensor.h"

namespace anywarp::math::dnn {

Tensor Tensor::packed(Type type, Address data, std::span<const int64_t> sizes) {
  Tensor shape{.rank = static_cast<int>(sizes.size())};
  std::ranges::transform(sizes, shape.axes.begin(), [](int64_t size) { return Axis{size}; });
  return shape.packedAt(type, data);
}

int64_t Tensor::elements(int first) const {
  int64_t count = 1;
  for (int axis = first; axis < rank; ++axis) {
    count *= size(axis);
  }
  return count;
}

std::pair<int64_t, int64_t> Tensor::span() const {
  std::pair<int64_t, int64_t> bounds{0, 1};
  for (const auto& [size, stride] : std::span(axes).first(rank)) {
    (stride < 0 ? bounds.first : bounds.second) += (size - 1) * stride;
  }
  return bounds;
}

bool Tensor::isPacked() const {
  for (int axis = 0; axis < rank; ++axis) {
    if (size(axis) > 1 && axes[axis].stride != elements(axis + 1)) {
      return false;
    }
  }
  return true;
}

bool Tensor::hasSizesOf(const Tensor& other) const {
  return std::ranges::equal(axes, other.axes, {}, &Axis::size, &Axis::size);
}

Tensor Tensor::packedAt(Type newType, Address newData) const {
  Tensor result{newType, newData, rank, axes};
  for (int axis = 0; axis < rank; ++axis) {
    result.axes[axis].stride = elements(axis + 1);
  }
  return result;
}

Tensor Tensor::broadcastTo(const Tensor& other) const {
  Tensor result{type, data, other.rank, axes};
  for (int axis = 0; axis < other.rank; ++axis) {
    if (size(axis) == 1) {
      result.axes[axis] = {other.size(axis), 0};
    }
  }
  expectSameSizes(result, other);
  return result;
}

Tensor Tensor::asVolume() const {
  if (rank < 3 || rank > 5) {
    fail(Status::NotSupported, "an image of {} axes is not supported, only of 3 to 5", rank);
  }
  Tensor result{type, data, 5, axes};
  std::rotate(&result.axes[2], &result.axes[rank], &result.axes[5]);
  return result;
}

Tensor Tensor::withChannelsLast() const {
  Tensor result = *this;
  std::rotate(result.axes.begin() + 1, result.axes.begin() + 2, result.axes.begin() + rank);
  return result;
}

Tensor Tensor::slice(int axis, int64_t first, int64_t count) const {
  Tensor result = *this;
  result.data += first * axes.at(axis).stride * sizeOf(type);
  result.axes.at(axis).size = count;
  return result;
}

Tensor Tensor::reversed(int axis) const {
  Tensor result = slice(axis, size(axis) - 1, size(axis));
  result.axes.at(axis).stride *= -1;
  return result;
}

void expectSameSizes(const Tensor& first, const Tensor& second) {
  if (!first.hasSizesOf(second)) {
    fail(Status::InvalidValue, "the tensors' sizes do not go together");
  }
}

}  // namespace anywarp::math::dnn
