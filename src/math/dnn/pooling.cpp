#include "math/dnn/pooling.h"

#include "runtime/rejection.h"

namespace anywarp::math::dnn {
namespace {

/// Every window must hold an element.
void expectFit(const Pool& pool, const Tensor& x, const Tensor& y) {
  expect(x.size(0) == y.size(0) && x.size(1) == y.size(1));
  for (int axis = 0; axis < 3; ++axis) {
    const Slide& slide = pool.slides[axis];
    if (slide.before >= pool.window[axis] ||
        (y.size(2 + axis) - 1) * slide.stride - slide.before >= x.size(2 + axis)) {
      fail(Status::NotSupported, "a pooling window lies wholly in the padding");
    }
  }
}

}  // namespace

void pool(const Stream& stream, const Pool& pool, const Tensor& x, const Output& y) {
  expectFit(pool, x, y.tensor);
  dispatch(stream, Pooling{pool, x, y});
}

void poolGradient(const Stream& stream, const Pool& pool, const Tensor& x, const Tensor& dy,
                  const Output& dx) {
  expectFit(pool, x, dy);
  expectSameSizes(x, dx.tensor);
  dispatch(stream, PoolGradient{pool, x, dy, dx});
}

}  // namespace anywarp::math::dnn
