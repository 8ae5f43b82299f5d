#include "math/fft/transform.h"

namespace anywarp::math {

Axes FourierTransform::storedSides(const Signal& signal) const {
  Axes stored = sides;
  if (isComplex(signal.type) && input.type != output.type) {
    stored[kLastAxis] = stored[kLastAxis] / 2 + 1;
  }
  return stored;
}

Vector FourierTransform::spanOf(const Signal& signal) const {
  const Axes stored = storedSides(signal);
  int64_t last = 0;
  for (size_t axis = 0; axis < stored.size(); ++axis) {
    last += (stored[axis] - 1) * signal.steps[axis];
  }
  return {signal.type, signal.data, last + 1};
}

bool FourierTransform::overlaps() const {
  const Vector read = spanOf(input);
  const Vector written = spanOf(output);
  return read.data < written.address(written.size) && written.data < read.address(read.size);
}

}  // namespace anywarp::math
