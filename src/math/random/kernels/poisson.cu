#include "math/kernels/elements.cuh"
#include "math/kernels/search.cuh"
#include "math/random/kernels/parameters.h"

namespace anywarp::math {
namespace {

ANYWARP_LANES void poisson(const PoissonParameters& given) {
  if (threadInGrid() < given.count) {
    auto& word = storedAt<uint32_t>(given.words, threadInGrid());
    word = given.least + firstFailing(0U, given.size, [&, drawn = word](uint32_t at) {
             return storedAt<uint32_t>(given.thresholds, at) <= drawn;
           });
  }
}

}  // namespace

ANYWARP_KERNEL(anywarp_poisson_i, PoissonParameters, kBlockThreads, poisson)

}  // namespace anywarp::math
