#include "math/dnn/softmax.h"

#include "runtime/rejection.h"

namespace anywarp::math::dnn {

void softmax(const Stream& stream, const Softmax& form, const Tensor& x, const Output& y) {
  expectSameSizes(x, y.tensor);
  dispatch(stream, SoftmaxPass{form, x, {}, y});
}

void softmaxGradient(const Stream& stream, const Softmax& form, const Tensor& y, const Tensor& dy,
                     const Output& dx) {
  expectSameSizes(y, dy);
  expectSameSizes(y, dx.tensor);
  dispatch(stream, SoftmaxPass{form, y, dy, dx});
}

}  // namespace anywarp::math::dnn
