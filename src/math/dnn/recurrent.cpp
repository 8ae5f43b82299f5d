#include "math/dnn/recurrent.h"

#include "math/dnn/tape.h"

namespace anywarp::math::dnn {

int64_t Recurrence::tapeBytes() const {
  return elementsOfTape(network, inputs.tokens(), true) * sizeOf(arithmeticOf(network.type));
}

}  // namespace anywarp::math::dnn
