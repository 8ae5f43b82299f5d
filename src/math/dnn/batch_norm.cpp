#include "math/dnn/batch_norm.h"

#include "runtime/rejection.h"

namespace anywarp::math::dnn {
namespace {

void expectFit(const BatchNorm& norm, std::initializer_list<Tensor> batches) {
  const int64_t count = norm.scale.elements();
  if (norm.scale.size(1) != norm.x.size(1) ||
      (count != norm.x.size(1) && count != norm.x.elements(1)) || !(norm.epsilon >= 0)) {
    fail(Status::InvalidValue, "the scale does not fit the batch, or epsilon is negative");
  }
  for (const Tensor& batch : batches) {
    expectSameSizes(norm.x, batch);
  }
}

}  // namespace

void normalizeWith(const Stream& stream, const BatchNorm& norm, const Tensor& bias,
                   const Tensor& mean, const Tensor& variance, const Output& y) {
  expectFit(norm, {y.tensor});
  dispatch(stream, GivenNormalization{norm, bias, mean, variance, y});
}

void normalizeBatch(const Stream& stream, const BatchNorm& norm, const Tensor& bias,
                    const Output& y, const BatchStatistics& statistics) {
  expectFit(norm, {y.tensor});
  dispatch(stream, BatchNormalization{norm, bias, y, statistics});
}

void batchNormGradient(const Stream& stream, const BatchNorm& norm, const Tensor& savedMean,
                       const Tensor& savedInverseDeviation, const Tensor& dy, const Output& dx,
                       const Output& dScale, const Output& dBias) {
  expectFit(norm, {dy, dx.tensor});
  expect((savedMean.data == 0) == (savedInverseDeviation.data == 0));
  dispatch(stream,
           BatchNormGradient{norm, savedMean, savedInverseDeviation, dy, dx, dScale, dBias});
}

}  // namespace anywarp::math::dnn
