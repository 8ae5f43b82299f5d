#include "math/kernels/scratch.h"

namespace anywarp::math {

Scratch::Scratch(const Stream& stream, int64_t bytes) : stream_(stream.handle()) {
  if (bytes > 0) {
    throwIfFailed(services().allocate(stream_, bytes, address_));
  }
}

Scratch::~Scratch() {
  if (address_ != 0) {
    // This fails only if the context has, which the program learns from its next call.
    services().free(stream_, address_);
  }
}

}  // namespace anywarp::math
