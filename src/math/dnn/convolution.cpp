#include "math/dnn/convolution.h"

namespace anywarp::math::dnn {

void Convolution::check() const {
  bool fits = x.size(0) == y.size(0) && w.size(0) == y.size(1) && x.size(1) % w.size(1) == 0 &&
              w.size(0) % groups() == 0;
  for (int axis = 2; axis < 5; ++axis) {
    fits = fits && y.size(axis) == slides[axis - 2].places(x.size(axis), w.size(axis));
  }
  if (!fits) {
    fail(Status::InvalidValue, "the sizes of the input, the filter and the output do not agree");
  }
  for (const Type type : {x.type, w.type, y.type}) {
    if ((isInteger(type) && type != Type::I8) || arithmeticOf(type) != arithmeticOf(x.type)) {
      fail(Status::NotSupported, "the data types of the convolution are not supported together");
    }
  }
}

void convolve(const Stream& stream, const Convolution& convolution) {
  convolution.check();
  dispatch(stream, convolution);
}

}  // namespace anywarp::math::dnn
