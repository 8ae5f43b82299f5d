// Any bytes give PTX or an Error.
#include "image/image.h"
#include "support/error.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    anywarp::image::ptxInBytes({reinterpret_cast<const char*>(data), size}, 80);
  } catch (const anywarp::Error&) {
    return 0;
  }
  return 0;
}
