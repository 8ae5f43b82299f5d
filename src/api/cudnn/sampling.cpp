// A spatial transformer's descriptor holds the layout of its grid.
#include "math/dnn/sampling.h"

#include "api/cudnn/arguments.h"

namespace anywarp::math::cudnn {
namespace {

Tensor matricesOf(Layout grid, const void* theta) {
  expect(theta != nullptr);
  return Tensor::packed(grid->type, addressOf(theta), {grid->size(0), 2, 3});
}

}  // namespace

void setTransformer(Layout grid, cudnnSamplerType_t sampler, DataType type, int rank,
                    const int* outputSizes) {
  expect(sampler == CUDNN_SAMPLER_BILINEAR);
  expect(type.value != CUDNN_DATA_INT8, Status::NotSupported);
  const Type element = type.among({CUDNN_DATA_FLOAT, CUDNN_DATA_DOUBLE, CUDNN_DATA_HALF});
  const std::vector<int64_t> sizes = listOf(outputSizes, rank, 4, 4);
  grid.edit() = tensorOf(element, std::array<int64_t, 4>{sizes[0], sizes[2], sizes[3], 2});
}
SERVE(cudnnSetSpatialTransformerNdDescriptor, setTransformer);

void makeGrid(Handle& handle, Layout layout, const void* theta, const void* grid) {
  dnn::affineGrid(handle.stream, matricesOf(layout, theta), layout.at(grid));
}
SERVE(cudnnSpatialTfGridGeneratorForward, makeGrid);

void makeGridBackward(Handle& handle, Layout layout, const void* dGrid, const void* dTheta) {
  dnn::affineGridGradient(handle.stream, layout.at(dGrid), matricesOf(layout, dTheta));
}
SERVE(cudnnSpatialTfGridGeneratorBackward, makeGridBackward);

void sample(Handle& handle, Layout layout, const void* alpha, Layout xLayout, const void* x,
            const void* grid, const void* beta, Layout yLayout, const void* y) {
  dnn::sampleBilinearly(handle.stream, xLayout.at(x), layout.at(grid),
                        yLayout.output(alpha, beta, y));
}
SERVE(cudnnSpatialTfSamplerForward, sample);

void sampleBackward(Handle& handle, Layout layout, const void* alpha, Layout xLayout, const void* x,
                    const void* beta, Layout dxLayout, const void* dx, const void* gridAlpha,
                    Layout dyLayout, const void* dy, const void* grid, const void* gridBeta,
                    const void* dGrid) {
  dnn::samplingGradient(handle.stream, xLayout.at(x), layout.at(grid), dyLayout.at(dy),
                        dxLayout.output(alpha, beta, dx),
                        layout.output(gridAlpha, gridBeta, dGrid));
}
SERVE(cudnnSpatialTfSamplerBackward, sampleBackward);

}  // namespace anywarp::math::cudnn
