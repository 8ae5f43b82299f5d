#pragma once

#include "math/dnn/tensor.h"
#include "math/kernels/scratch.h"

namespace anywarp::math::dnn {

/// On the device, with the sizes of another, in the type of that one's arithmetic. It lasts, in the
/// stream's order, as long as this does.
class TemporaryTensor {
  Scratch room_;

 public:
  TemporaryTensor(const Stream& stream, const Tensor& like)
      : room_(stream, like.elements() * sizeOf(arithmeticOf(like.type))),
        tensor(like.packedAt(arithmeticOf(like.type), room_.address())) {}

  const Tensor tensor;
};

}  // namespace anywarp::math::dnn
