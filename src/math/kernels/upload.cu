#include <utility>

#include "math/kernels/elements.cuh"
#include "math/kernels/upload_parameters.h"

namespace anywarp::math {
namespace {

ANYWARP_LANES void upload(const UploadParameters& given) {
  if (const int64_t index = threadInGrid(); std::cmp_less(index, given.count)) {
    storedAt<uint32_t>(given.destination, index) = given.words[index];
  }
}

}  // namespace

ANYWARP_KERNEL(anywarp_upload_i, UploadParameters, kBlockThreads, upload)

}  // namespace anywarp::math
