#include "math/solver/kernels/scaling.h"

#include "math/blas/kernels/elementwise.h"
#include "math/solver/kernels/parameters.h"

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kScalingPtx[]{
#embed "solver/scaling.ptx" suffix(, 0)
};

}  // namespace

BatchScaling::BatchScaling(const Stream& stream, const Batch& matrices)
    : stream_(stream), exponents_(stream, Type::I32, 1, 1, matrices.count) {
  clearBatch(stream, exponents_);
  for (const char* kernel : {"measure", "rescale"}) {
    launch(stream, {kScalingPtx, kernel, matrices.type()}, matrices.blocks(),
           ScalingParameters{.from = matrices.elements,
                             .exponents = exponents_.elements,
                             .shape = matrices.shape()});
  }
}

void BatchScaling::deliverValues(const Batch& values, const Batch& to, const Batch& info,
                                 int failureCode) const {
  if (to.isEmpty()) {
    clearBatch(stream_, info);
  }
  launch(stream_, {kScalingPtx, "deliver", to.type()}, to.blocks(),
         ScalingParameters{values.elements, to.elements, exponents_.elements, values.elements,
                           info.elements, to.shape(), failureCode, true});
}

void BatchScaling::deliverVectors(const Batch& values, const Batch& vectors,
                                  const Batch& to) const {
  launch(stream_, {kScalingPtx, "deliver", vectors.type()}, to.blocks(),
         ScalingParameters{.from = vectors.elements,
                           .to = to.elements,
                           .exponents = exponents_.elements,
                           .values = values.elements,
                           .shape = to.shape()});
}

}  // namespace anywarp::math
