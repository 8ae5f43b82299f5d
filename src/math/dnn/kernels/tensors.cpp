#include "math/dnn/kernels/tensors.h"

namespace anywarp::math::dnn {
namespace {

/// The axes from `first` on as one.
std::optional<Axis> joinedAxes(const Tensor& tensor, int first) {
  Axis joined;
  for (int axis = tensor.rank - 1; axis >= first; --axis) {
    const Axis& next = tensor.axes.at(axis);
    if (joined.size == 1) {
      joined = next;
    } else if (next.size == 1 || next.stride == joined.stride * joined.size) {
      joined.size *= next.size;
    } else {
      return std::nullopt;
    }
  }
  return joined;
}

}  // namespace

std::optional<Batch> imagesOf(const Tensor& tensor, bool oneRow) {
  const std::optional<Axis> joined = joinedAxes(tensor, oneRow ? 1 : 2);
  if (!joined) {
    return std::nullopt;
  }
  const Axis rows = oneRow ? Axis{} : *joined;
  const Axis columns = oneRow ? *joined : tensor.axes[1];
  return Batch{{.data = tensor.data,
                .rowStep = rows.stride,
                .columnStep = columns.stride,
                .stride = tensor.axes[0].stride,
                .type = tensor.type},
               rows.size,
               columns.size,
               tensor.size(0)};
}

bool allHaveImages(std::initializer_list<Tensor> tensors, bool oneRow) {
  const Type arithmetic = arithmeticOf(tensors.begin()->type);
  return std::ranges::all_of(tensors, [&](const Tensor& each) {
    return each.data == 0 || (arithmeticOf(each.type) == arithmetic && !isInteger(each.type) &&
                              imagesOf(each, oneRow));
  });
}

Blend blendOf(const Output& output, const Elements& elements) {
  const Type type = arithmeticOf(output.tensor.type);
  return {elements, factorOf(Scalar::of(type, output.alpha), type),
          factorOf(Scalar::of(type, output.beta), type)};
}

}  // namespace anywarp::math::dnn
