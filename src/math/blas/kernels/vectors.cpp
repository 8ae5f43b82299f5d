#include "math/blas/kernels/parameters.h"
#include "math/blas/level1.h"
#include "math/kernels/launch.h"
#include "math/kernels/scratch.h"

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kVectorsPtx[]{
#embed "blas/vectors.ptx" suffix(, 0)
};

/// Enough to fill a large card.
constexpr int64_t kMostStridingBlocks = 1024;

int64_t stridingBlocks(int64_t size) {
  return std::clamp<int64_t>(piecesOf(size, 4 * kBlockThreads), 1, kMostStridingBlocks);
}

constexpr Verdict kNotForIntegers = Verdict::no("its elements are integers");

}  // namespace

Verdict Combination::suitsKernels(const Capabilities& /*device*/) const {
  if (isInteger(x.type)) {
    return kNotForIntegers;
  }
  if (x.type != y.type) {
    return Verdict::no("its vectors have different types");
  }
  const bool writesX = kind != CombinationKind::Copy && kind != CombinationKind::Axpy;
  if (y.step == 0 || (writesX && x.step == 0)) {
    return Verdict::no("with a step of zero, each result depends on the last");
  }
  return Verdict::yes();
}

void Combination::launchKernels(const Stream& stream) const {
  const Type type = arithmeticOf(x.type);
  CombineParameters parameters{kind, !isComplex(factors[0].known.type()), x.size, elementsOf(x),
                               elementsOf(y)};
  for (size_t index = 0; index < factors.size(); ++index) {
    parameters.factors[index] = factorOf(factors[index], type);
  }
  launch(stream, {kVectorsPtx, "combine", type}, {stridingBlocks(x.size)}, parameters);
}

Verdict Reduction::suitsKernels(const Capabilities& /*device*/) const {
  return isInteger(x.type) ? kNotForIntegers : Verdict::yes();
}

void Reduction::launchKernels(const Stream& stream) const {
  const KernelEntry kernel(kVectorsPtx, "reduce", arithmeticOf(x.type));
  const int64_t blocks = stridingBlocks(x.size);
  const Scratch scratch(stream,
                        blocks > 1 || result.onHost ? blocks * ReduceParameters::kPartialBytes : 0);
  const Vector place =
      result.onHost ? Vector{result.place.type, scratch.address(), 1} : result.place;
  ReduceParameters parameters{
      kind, x.size, elementsOf(x), elementsOf(y), elementsOf(place), scratch.address()};
  parameters.x.conjugated = conjugate;
  launch(stream, kernel, {blocks}, parameters);
  if (blocks > 1) {
    parameters.merged = static_cast<int>(blocks);
    launch(stream, kernel, {1}, parameters);
  }
  if (result.onHost) {
    stream.copyToHost(place, reinterpret_cast<void*>(result.place.data));
  }
}

}  // namespace anywarp::math
