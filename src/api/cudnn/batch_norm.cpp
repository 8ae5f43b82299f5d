// The sizes of the scale's descriptor say all that the mode does.
#include "math/dnn/batch_norm.h"

#include "api/cudnn/arguments.h"

namespace anywarp::math::cudnn {
namespace {

void expectNothingFused(cudnnBatchNormOps_t operations) {
  if (operations != CUDNN_BATCHNORM_OPS_BN) {
    fail(Status::NotSupported, "batch norm with a fused activation is not supported");
  }
}

}  // namespace

void deriveScaleLayout(Layout scale, Layout x, cudnnBatchNormMode_t mode) {
  const bool spatial = choose("mode", mode, {false, true, true});
  std::vector<int64_t> sizes(x->rank, 1);
  for (int axis = 1; axis < (spatial ? std::min(x->rank, 2) : x->rank); ++axis) {
    sizes[axis] = x->size(axis);
  }
  scale.edit() = tensorOf(arithmeticOf(x->type), sizes);
}
SERVE(cudnnDeriveBNTensorDescriptor, deriveScaleLayout);

void infer(Handle& handle, int /*mode*/, const void* alpha, const void* beta, Layout xLayout,
           const void* x, Layout yLayout, const void* y, Layout vector, const void* scale,
           const void* bias, const void* mean, const void* variance, double epsilon) {
  dnn::normalizeWith(handle.stream, {xLayout.at(x), vector.at(scale), epsilon}, vector.at(bias),
                     vector.at(mean), vector.at(variance), yLayout.output(alpha, beta, y));
}
SERVE(cudnnBatchNormalizationForwardInference, infer);

void train(Handle& handle, int /*mode*/, const void* alpha, const void* beta, Layout xLayout,
           const void* x, Layout yLayout, const void* y, Layout vector, const void* scale,
           const void* bias, double weight, const void* runningMean, const void* runningVariance,
           double epsilon, const void* savedMean, const void* savedInverse) {
  dnn::normalizeBatch(handle.stream, {xLayout.at(x), vector.at(scale), epsilon}, vector.at(bias),
                      yLayout.output(alpha, beta, y),
                      {{vector.atOrAbsent(runningMean), weight, 1 - weight},
                       {vector.atOrAbsent(runningVariance), weight, 1 - weight},
                       vector.atOrAbsent(savedMean),
                       vector.atOrAbsent(savedInverse)});
}
SERVE(cudnnBatchNormalizationForwardTraining, train);

void trainFused(Handle& handle, int mode, cudnnBatchNormOps_t operations, const void* alpha,
                const void* beta, Layout xLayout, const void* x, Layout /*zLayout*/,
                const void* /*z*/, Layout yLayout, const void* y, Layout vector, const void* scale,
                const void* bias, double weight, const void* runningMean,
                const void* runningVariance, double epsilon, const void* savedMean,
                const void* savedInverse, Unused /*activationDesc*/, Unused /*workspace*/,
                Unused /*workspaceBytes*/, Unused /*reserveSpace*/, Unused /*reserveBytes*/) {
  expectNothingFused(operations);
  train(handle, mode, alpha, beta, xLayout, x, yLayout, y, vector, scale, bias, weight, runningMean,
        runningVariance, epsilon, savedMean, savedInverse);
}
SERVE(cudnnBatchNormalizationForwardTrainingEx, trainFused);

void normBackward(Handle& handle, int /*mode*/, const void* alpha, const void* beta,
                  const void* vectorAlpha, const void* vectorBeta, Layout xLayout, const void* x,
                  Layout dyLayout, const void* dy, Layout dxLayout, const void* dx, Layout vector,
                  const void* scale, const void* dScale, const void* dBias, double epsilon,
                  const void* savedMean, const void* savedInverse) {
  dnn::batchNormGradient(handle.stream, {xLayout.at(x), vector.at(scale), epsilon},
                         vector.atOrAbsent(savedMean), vector.atOrAbsent(savedInverse),
                         dyLayout.at(dy), dxLayout.output(alpha, beta, dx),
                         vector.output(vectorAlpha, vectorBeta, dScale),
                         vector.output(vectorAlpha, vectorBeta, dBias));
}
SERVE(cudnnBatchNormalizationBackward, normBackward);

void normBackwardFused(Handle& handle, int mode, cudnnBatchNormOps_t operations, const void* alpha,
                       const void* beta, const void* vectorAlpha, const void* vectorBeta,
                       Layout xLayout, const void* x, Layout /*yLayout*/, const void* /*y*/,
                       Layout dyLayout, const void* dy, Layout /*dzLayout*/, const void* /*dz*/,
                       Layout dxLayout, const void* dx, Layout vector, const void* scale,
                       const void* /*bias*/, const void* dScale, const void* dBias, double epsilon,
                       const void* savedMean, const void* savedInverse, Unused /*activationDesc*/,
                       Unused /*workspace*/, Unused /*workspaceBytes*/, Unused /*reserveSpace*/,
                       Unused /*reserveBytes*/) {
  expectNothingFused(operations);
  normBackward(handle, mode, alpha, beta, vectorAlpha, vectorBeta, xLayout, x, dyLayout, dy,
               dxLayout, dx, vector, scale, dScale, dBias, epsilon, savedMean, savedInverse);
}
SERVE(cudnnBatchNormalizationBackwardEx, normBackwardFused);

}  // namespace anywarp::math::cudnn
