// The legacy calls that have no weights: arithmetic, activations, softmax, LRN and pooling.
#include "api/cudnn/arguments.h"
#include "math/dnn/softmax.h"

namespace anywarp::math::cudnn {
namespace {

using Kind = Function::Kind;

dnn::Softmax softmaxOf(cudnnSoftmaxAlgorithm_t algorithm, cudnnSoftmaxMode_t mode) {
  return {choose("algorithm", algorithm, {false, false, true}),
          choose("mode", mode, {false, true})};
}

Output asVolume(Output output) {
  output.tensor = output.tensor.asVolume();
  return output;
}

}  // namespace

void addTensor(Handle& handle, const void* alpha, Layout xLayout, const void* x, const void* beta,
               Layout yLayout, const void* y) {
  dnn::pointwise(handle.stream, {}, {xLayout.at(x)}, {}, yLayout.output(alpha, beta, y));
}
SERVE(cudnnTransformTensor, addTensor);
SERVE(cudnnAddTensor, addTensor);

void fillTensor(Handle& handle, Layout layout, const void* y, const void* value) {
  expect(value != nullptr);
  dnn::pointwise(handle.stream, {}, {{}, Number(layout->type, value).value().real()}, {},
                 {layout.at(y)});
}
SERVE(cudnnSetTensor, fillTensor);

void scaleTensor(Handle& handle, Layout layout, const void* y, const void* alpha) {
  dnn::pointwise(handle.stream, {}, {layout.at(y), layout.factor(alpha)}, {}, {layout.at(y)});
}
SERVE(cudnnScaleTensor, scaleTensor);

Function OperationOptions::function() const {
  return {.kind = choose("operation", operation,
                         {Kind::Add, Kind::Multiply, Kind::Minimum, Kind::Maximum, Kind::SquareRoot,
                          Kind::Complement}),
          .propagatesNan = propagates(nan)};
}

void setOperation(Held<OperationOptions> held, cudnnOpTensorOp_t operation, DataType computeType,
                  cudnnNanPropagation_t nan) {
  computeType.among({CUDNN_DATA_FLOAT, CUDNN_DATA_DOUBLE, CUDNN_DATA_HALF, CUDNN_DATA_BFLOAT16});
  const OperationOptions options{operation, computeType.value, nan};
  options.function();
  held.edit() = options;
}
SERVE(cudnnSetOpTensorDescriptor, setOperation);

void getOperation(Held<OperationOptions> held, cudnnOpTensorOp_t* operation,
                  cudnnDataType_t* computeType, cudnnNanPropagation_t* nan) {
  const OperationOptions options = held.orBlank();
  pointee(operation) = options.operation;
  pointee(computeType) = options.computeType;
  pointee(nan) = options.nan;
}
SERVE(cudnnGetOpTensorDescriptor, getOperation);

void operate(Handle& handle, Held<OperationOptions> held, const void* aFactor, Layout aLayout,
             const void* a, const void* bFactor, Layout bLayout, const void* b, const void* beta,
             Layout cLayout, const void* c) {
  const Function function = held->function();
  dnn::pointwise(
      handle.stream, function, {aLayout.at(a), cLayout.factor(aFactor)},
      function.arity() == 2 ? dnn::Term{bLayout.at(b), cLayout.factor(bFactor)} : dnn::Term{},
      {cLayout.at(c), 1, cLayout.factor(beta)});
}
SERVE(cudnnOpTensor, operate);

Function ActivationOptions::function() const {
  auto chosen = choose<Function>("activation", mode,
                                 {{Kind::Sigmoid},
                                  {Kind::Relu},
                                  {Kind::Tanh},
                                  {.kind = Kind::Relu, .greatest = coefficient},
                                  {Kind::Elu, coefficient},
                                  {Kind::Identity},
                                  {Kind::Swish, swishBeta}});
  chosen.propagatesNan = propagates(nan);
  return chosen;
}

void setActivation(Held<ActivationOptions> held, cudnnActivationMode_t mode,
                   cudnnNanPropagation_t nan, double coefficient) {
  const ActivationOptions options{mode, nan, coefficient, held.orBlank().swishBeta};
  options.function();
  held.edit() = options;
}
SERVE(cudnnSetActivationDescriptor, setActivation);

void getActivation(Held<ActivationOptions> held, cudnnActivationMode_t* mode,
                   cudnnNanPropagation_t* nan, double* coefficient) {
  const ActivationOptions options = held.orBlank();
  pointee(mode) = options.mode;
  pointee(nan) = options.nan;
  pointee(coefficient) = options.coefficient;
}
SERVE(cudnnGetActivationDescriptor, getActivation);

void setSwishBeta(Held<ActivationOptions> held, double beta) { held.edit().swishBeta = beta; }
SERVE(cudnnSetActivationDescriptorSwishBeta, setSwishBeta);

void getSwishBeta(Held<ActivationOptions> held, double* beta) {
  pointee(beta) = held.orBlank().swishBeta;
}
SERVE(cudnnGetActivationDescriptorSwishBeta, getSwishBeta);

void activate(Handle& handle, Held<ActivationOptions> held, const void* alpha, Layout xLayout,
              const void* x, const void* beta, Layout yLayout, const void* y) {
  dnn::expectSameSizes(*xLayout, *yLayout);
  dnn::pointwise(handle.stream, held->function(), {xLayout.at(x)}, {},
                 yLayout.output(alpha, beta, y));
}
SERVE(cudnnActivationForward, activate);

void activateBackward(Handle& handle, Held<ActivationOptions> held, const void* alpha,
                      Layout yLayout, const void* y, Layout dyLayout, const void* dy,
                      Layout xLayout, const void* x, const void* beta, Layout dxLayout,
                      const void* dx) {
  dnn::activationGradient(handle.stream, held->function(), xLayout.at(x), yLayout.at(y),
                          dyLayout.at(dy), dxLayout.output(alpha, beta, dx));
}
SERVE(cudnnActivationBackward, activateBackward);

void softmaxForward(Handle& handle, cudnnSoftmaxAlgorithm_t algorithm, cudnnSoftmaxMode_t mode,
                    const void* alpha, Layout xLayout, const void* x, const void* beta,
                    Layout yLayout, const void* y) {
  dnn::softmax(handle.stream, softmaxOf(algorithm, mode), xLayout.at(x).asVolume(),
               asVolume(yLayout.output(alpha, beta, y)));
}
SERVE(cudnnSoftmaxForward, softmaxForward);

void softmaxBackward(Handle& handle, cudnnSoftmaxAlgorithm_t algorithm, cudnnSoftmaxMode_t mode,
                     const void* alpha, Layout yLayout, const void* y, Layout dyLayout,
                     const void* dy, const void* beta, Layout dxLayout, const void* dx) {
  dnn::softmaxGradient(handle.stream, softmaxOf(algorithm, mode), yLayout.at(y).asVolume(),
                       dyLayout.at(dy).asVolume(), asVolume(dxLayout.output(alpha, beta, dx)));
}
SERVE(cudnnSoftmaxBackward, softmaxBackward);

void setResponseNorm(Held<dnn::ResponseNorm> held, unsigned window, double alpha, double beta,
                     double k) {
  if (window < CUDNN_LRN_MIN_N || window > CUDNN_LRN_MAX_N || k < CUDNN_LRN_MIN_K ||
      beta < CUDNN_LRN_MIN_BETA) {
    fail(Status::InvalidValue, "the window, beta or k is outside the limits of cudnn_ops.h");
  }
  held.edit() = {window, alpha, beta, k};
}
SERVE(cudnnSetLRNDescriptor, setResponseNorm);

void getResponseNorm(Held<dnn::ResponseNorm> held, unsigned* window, double* alpha, double* beta,
                     double* k) {
  const dnn::ResponseNorm norm = held.orBlank();
  storeIfWanted(window, norm.window);
  storeIfWanted(alpha, norm.alpha);
  storeIfWanted(beta, norm.beta);
  storeIfWanted(k, norm.k);
}
SERVE(cudnnGetLRNDescriptor, getResponseNorm);

void responseNormForward(Handle& handle, Held<dnn::ResponseNorm> held, cudnnLRNMode_t mode,
                         const void* alpha, Layout xLayout, const void* x, const void* beta,
                         Layout yLayout, const void* y) {
  expect(mode == CUDNN_LRN_CROSS_CHANNEL_DIM1);
  dnn::normalizeResponses(handle.stream, held.orBlank(), xLayout.at(x),
                          yLayout.output(alpha, beta, y));
}
SERVE(cudnnLRNCrossChannelForward, responseNormForward);

void responseNormBackward(Handle& handle, Held<dnn::ResponseNorm> held, cudnnLRNMode_t mode,
                          const void* alpha, Layout /*yLayout*/, const void* /*y*/, Layout dyLayout,
                          const void* dy, Layout xLayout, const void* x, const void* beta,
                          Layout dxLayout, const void* dx) {
  expect(mode == CUDNN_LRN_CROSS_CHANNEL_DIM1);
  dnn::responseNormGradient(handle.stream, held.orBlank(), xLayout.at(x), dyLayout.at(dy),
                            dxLayout.output(alpha, beta, dx));
}
SERVE(cudnnLRNCrossChannelBackward, responseNormBackward);

void setPool(Held<PoolOptions> held, cudnnPoolingMode_t mode, cudnnNanPropagation_t nan, int axes,
             const int* window, const int* paddings, const int* strides) {
  using enum dnn::Pool::Kind;
  expect(paddings != nullptr && strides != nullptr);
  dnn::Pool pool{choose("mode", mode, {Maximum, MeanWithPadding, MeanWithoutPadding, Maximum})};
  std::vector<dnn::Slide> slides;
  for (const int64_t size : listOf(window, axes, 1, 3)) {
    const size_t axis = slides.size();
    expect(size > 0);
    pool.window[3 - axes + axis] = size;
    slides.push_back({strides[axis], 1, paddings[axis], paddings[axis]});
  }
  pool.slides = slidesOf(slides);
  pool.propagatesNan = propagates(nan);
  held.edit() = {pool, mode, axes};
}
SERVE(cudnnSetPoolingNdDescriptor, setPool);

void setPlanePool(Held<PoolOptions> held, cudnnPoolingMode_t mode, cudnnNanPropagation_t nan,
                  int height, int width, int padH, int padW, int strideH, int strideW) {
  setPool(held, mode, nan, 2, std::array{height, width}.data(), std::array{padH, padW}.data(),
          std::array{strideH, strideW}.data());
}
SERVE(cudnnSetPooling2dDescriptor, setPlanePool);

void getPool(Held<PoolOptions> held, int room, cudnnPoolingMode_t* mode, cudnnNanPropagation_t* nan,
             int* axes, int* window, int* paddings, int* strides) {
  const PoolOptions pool = held.orBlank();
  expect(room <= dnn::kMostAxes, Status::NotSupported);
  pointee(mode) = pool.mode;
  pointee(nan) = static_cast<cudnnNanPropagation_t>(pool.axes > 0 && pool.propagatesNan);
  pointee(axes) = pool.axes;
  const int first = 3 - pool.axes;
  storeList(window, room, pool.axes, [&](int it) { return pool.window[first + it]; });
  storeList(paddings, room, pool.axes, [&](int it) { return pool.slides[first + it].before; });
  storeList(strides, room, pool.axes, [&](int it) { return pool.slides[first + it].stride; });
}
SERVE(cudnnGetPoolingNdDescriptor, getPool);

void getPlanePool(Held<PoolOptions> held, cudnnPoolingMode_t* mode, cudnnNanPropagation_t* nan,
                  int* height, int* width, int* padH, int* padW, int* strideH, int* strideW) {
  int axes = 0;
  std::array<int, 6> all{};
  getPool(held, 2, mode, nan, &axes, all.data(), &all[2], &all[4]);
  std::tie(pointee(height), pointee(width), pointee(padH), pointee(padW), pointee(strideH),
           pointee(strideW)) = std::tuple_cat(all);
}
SERVE(cudnnGetPooling2dDescriptor, getPlanePool);

void getPooledSizes(Held<PoolOptions> held, Layout x, int rank, int* sizes) {
  expect(sizes != nullptr && rank == x->rank && rank <= 5);
  for (int axis = 0; axis < rank; ++axis) {
    const int last = 3 - rank + axis;
    sizes[axis] =
        axis < 2 ? x->size(axis) : held->slides[last].places(x->size(axis), held->window[last]);
    expect(sizes[axis] > 0);
  }
}
SERVE(cudnnGetPoolingNdForwardOutputDim, getPooledSizes);

void getPooledPlaneSizes(Held<PoolOptions> held, Layout x, int* n, int* c, int* h, int* w) {
  std::array<int, 4> sizes{};
  getPooledSizes(held, x, 4, sizes.data());
  std::tie(pointee(n), pointee(c), pointee(h), pointee(w)) = std::tuple_cat(sizes);
}
SERVE(cudnnGetPooling2dForwardOutputDim, getPooledPlaneSizes);

void poolForward(Handle& handle, Held<PoolOptions> held, const void* alpha, Layout xLayout,
                 const void* x, const void* beta, Layout yLayout, const void* y) {
  dnn::pool(handle.stream, *held, xLayout.at(x).asVolume(),
            asVolume(yLayout.output(alpha, beta, y)));
}
SERVE(cudnnPoolingForward, poolForward);

void poolBackward(Handle& handle, Held<PoolOptions> held, const void* alpha, Layout /*yLayout*/,
                  const void* /*y*/, Layout dyLayout, const void* dy, Layout xLayout, const void* x,
                  const void* beta, Layout dxLayout, const void* dx) {
  // A mean needs no input.
  const Tensor input = held->kind == dnn::Pool::Kind::Maximum ? xLayout.at(x) : *dxLayout;
  dnn::poolGradient(handle.stream, *held, input.asVolume(), dyLayout.at(dy).asVolume(),
                    asVolume(dxLayout.output(alpha, beta, dx)));
}
SERVE(cudnnPoolingBackward, poolBackward);

}  // namespace anywarp::math::cudnn
