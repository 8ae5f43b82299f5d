#include "math/kernels/elements.cuh"
#include "math/solver/kernels/parameters.h"

namespace anywarp::math {
namespace {

/// Looks at the lower triangle.
template <typename T>
ANYWARP_LANES void checkPencil(const PencilParameters& given) {
  forEachElement(given.shape, [&](int64_t /*member*/, int64_t row, int64_t column) {
    const auto [real, imaginary] = partsOf(row >= column ? load<T>(given.from, row, column) : T{});
    if (!isfinite(real) || !isfinite(imaginary)) {
      storedAt<int>(given.codes, PencilParameters::kNotFinite) = 1;
    }
  });
}

ANYWARP_LANES int infoOf(const PencilParameters& given) {
  const auto code = [&](int index) { return storedAt<int>(given.codes, index); };
  if (code(PencilParameters::kNotFinite) != 0) {
    return given.order + 1;
  }
  if (code(PencilParameters::kOfCholesky) != 0) {
    return given.order + code(PencilParameters::kOfCholesky);
  }
  return code(PencilParameters::kOfEigh);
}

template <typename T>
ANYWARP_LANES void concludePencil(const PencilParameters& given) {
  using R = RealOf<T>;
  const int info = infoOf(given);
  forEachElement(given.shape, [&](int64_t /*member*/, int64_t row, int64_t column) {
    store(given.to, row, column, load<T>(given.from, row, column) * (info != 0 ? nan<R>() : 1));
    if (row == 0 && given.info.data != 0) {
      store(given.info, 0, 0, info);
    }
  });
}

}  // namespace

ANYWARP_KERNELS(checkPencil, PencilParameters, kBlockThreads)
ANYWARP_KERNELS(concludePencil, PencilParameters, kBlockThreads)

}  // namespace anywarp::math
