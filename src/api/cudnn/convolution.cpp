#include "math/dnn/convolution.h"

#include "api/cudnn/arguments.h"
#include "math/dnn/temporary_tensor.h"

namespace anywarp::math::cudnn {
namespace {

using Result = dnn::Convolution::Result;

dnn::Convolution convolutionOf(Result result, const ConvolutionOptions& options, const Tensor& x,
                               const Tensor& w, const Tensor& y) {
  if (x.rank != options.axes + 2 || w.rank != x.rank || y.rank != x.rank ||
      x.size(1) != w.size(1) * options.groups) {
    fail(Status::InvalidValue, "the tensors do not have the convolution's axes or groups");
  }
  return {result, x.asVolume(), flipped(w, options.mode).asVolume(), y.asVolume(), options.slides};
}

void run(Handle& handle, dnn::Convolution convolution, Layout output, const void* alpha,
         const void* beta) {
  convolution.alpha = output.factor(alpha);
  convolution.beta = output.factor(beta);
  dnn::convolve(handle.stream, convolution);
}

template <typename Choice>
void offerOnlyAlgorithm(int room, int* count, Choice* choices) {
  expect(room >= 1);
  pointee(choices) = {.algo = static_cast<decltype(Choice::algo)>(1),
                      .determinism = CUDNN_DETERMINISTIC};
  pointee(count) = 1;
}

}  // namespace

void setConvolution(Held<ConvolutionOptions> held, int axes, const int* paddings,
                    const int* strides, const int* dilations, cudnnConvolutionMode_t mode,
                    DataType computeType) {
  expect(strides != nullptr && dilations != nullptr);
  expect(mode == CUDNN_CONVOLUTION || mode == CUDNN_CROSS_CORRELATION);
  std::vector<dnn::Slide> slides;
  for (const int64_t padding : listOf(paddings, axes, 1, 3)) {
    slides.push_back({strides[slides.size()], dilations[slides.size()], padding, padding});
  }
  computeType.among({CUDNN_DATA_FLOAT, CUDNN_DATA_DOUBLE, CUDNN_DATA_HALF, CUDNN_DATA_INT32});
  ConvolutionOptions& options = held.edit();
  options = {axes,           slidesOf(slides),  mode, computeType.value, options.mathType,
             options.groups, options.reordering};
}
SERVE(cudnnSetConvolutionNdDescriptor, setConvolution);

void setPlaneConvolution(Held<ConvolutionOptions> held, int padH, int padW, int strideH,
                         int strideW, int dilationH, int dilationW, cudnnConvolutionMode_t mode,
                         DataType computeType) {
  setConvolution(held, 2, std::array{padH, padW}.data(), std::array{strideH, strideW}.data(),
                 std::array{dilationH, dilationW}.data(), mode, computeType);
}
SERVE(cudnnSetConvolution2dDescriptor, setPlaneConvolution);

void getConvolution(Held<ConvolutionOptions> held, int room, int* axes, int* paddings, int* strides,
                    int* dilations, cudnnConvolutionMode_t* mode, cudnnDataType_t* computeType) {
  const ConvolutionOptions options = held.orBlank();
  expect(room >= 0);
  expect(room <= dnn::kMostAxes - 2, Status::NotSupported);
  const auto slides = std::span(options.slides).last(options.axes);
  storeList(paddings, room, options.axes, [&](int axis) { return slides[axis].before; });
  storeList(strides, room, options.axes, [&](int axis) { return slides[axis].stride; });
  storeList(dilations, room, options.axes, [&](int axis) { return slides[axis].dilation; });
  storeIfWanted(axes, options.axes);
  storeIfWanted(mode, options.mode);
  storeIfWanted(computeType, options.computeType);
}
SERVE(cudnnGetConvolutionNdDescriptor, getConvolution);

void getPlaneConvolution(Held<ConvolutionOptions> held, int* padH, int* padW, int* strideH,
                         int* strideW, int* dilationH, int* dilationW, cudnnConvolutionMode_t* mode,
                         cudnnDataType_t* computeType) {
  std::array<int, 6> all{};
  getConvolution(held, 2, nullptr, all.data(), &all[2], &all[4], mode, computeType);
  std::tie(pointee(padH), pointee(padW), pointee(strideH), pointee(strideW), pointee(dilationH),
           pointee(dilationW)) = std::tuple_cat(all);
}
SERVE(cudnnGetConvolution2dDescriptor, getPlaneConvolution);

void setGroups(Held<ConvolutionOptions> held, int groups) {
  expect(groups >= 1);
  held.edit().groups = groups;
}
SERVE(cudnnSetConvolutionGroupCount, setGroups);

void getGroups(Held<ConvolutionOptions> held, int* groups) { pointee(groups) = held.edit().groups; }
SERVE(cudnnGetConvolutionGroupCount, getGroups);

void setMathType(Held<ConvolutionOptions> held, cudnnMathType_t type) {
  held.edit().mathType = checkedMathType(type);
}
ACCEPT(cudnnSetConvolutionMathType, setMathType);

void getMathType(Held<ConvolutionOptions> held, cudnnMathType_t* type) {
  pointee(type) = held.edit().mathType;
}
SERVE(cudnnGetConvolutionMathType, getMathType);

void setReordering(Held<ConvolutionOptions> held, cudnnReorderType_t type) {
  held.edit().reordering = choose("reorder type", type, {CUDNN_DEFAULT_REORDER, CUDNN_NO_REORDER});
}
ACCEPT(cudnnSetConvolutionReorderType, setReordering);

void getReordering(Held<ConvolutionOptions> held, cudnnReorderType_t* type) {
  pointee(type) = held.orBlank().reordering;
}
SERVE(cudnnGetConvolutionReorderType, getReordering);

void getOutputSizes(Held<ConvolutionOptions> held, Layout x, Layout w, int rank, int* sizes) {
  expect(sizes != nullptr && rank == x->rank);
  convolutionOf(Result::Y, *held, *x, *w, *x);
  sizes[0] = x->size(0);
  sizes[1] = w->size(0);
  for (int axis = 2; axis < rank; ++axis) {
    sizes[axis] = held->slides[3 - rank + axis].places(x->size(axis), w->size(axis));
    expect(sizes[axis] > 0);
  }
}
SERVE(cudnnGetConvolutionNdForwardOutputDim, getOutputSizes);

void getPlaneOutputSizes(Held<ConvolutionOptions> held, Layout x, Layout w, int* n, int* c,
                         int* height, int* width) {
  std::array<int, 4> sizes{};
  getOutputSizes(held, x, w, 4, sizes.data());
  std::tie(pointee(n), pointee(c), pointee(height), pointee(width)) = std::tuple_cat(sizes);
}
SERVE(cudnnGetConvolution2dForwardOutputDim, getPlaneOutputSizes);

void countAlgorithms(Handle& /*handle*/, int* count) { pointee(count) = 1; }
SERVE(cudnnGetConvolutionForwardAlgorithmMaxCount, countAlgorithms);
SERVE(cudnnGetConvolutionBackwardDataAlgorithmMaxCount, countAlgorithms);
SERVE(cudnnGetConvolutionBackwardFilterAlgorithmMaxCount, countAlgorithms);

/// Every algorithm is the same one, so none is timed.
template <typename Choice>
void chooseAlgorithm(Handle& /*handle*/, Unused /*aLayout*/, Unused /*bLayout*/, Unused /*options*/,
                     Unused /*resultLayout*/, int room, int* count, Choice* choices) {
  offerOnlyAlgorithm(room, count, choices);
}
SERVE(cudnnGetConvolutionForwardAlgorithm_v7, chooseAlgorithm<cudnnConvolutionFwdAlgoPerf_t>);
SERVE(cudnnFindConvolutionForwardAlgorithm, chooseAlgorithm<cudnnConvolutionFwdAlgoPerf_t>);
SERVE(cudnnGetConvolutionBackwardDataAlgorithm_v7,
      chooseAlgorithm<cudnnConvolutionBwdDataAlgoPerf_t>);
SERVE(cudnnFindConvolutionBackwardDataAlgorithm,
      chooseAlgorithm<cudnnConvolutionBwdDataAlgoPerf_t>);
SERVE(cudnnGetConvolutionBackwardFilterAlgorithm_v7,
      chooseAlgorithm<cudnnConvolutionBwdFilterAlgoPerf_t>);
SERVE(cudnnFindConvolutionBackwardFilterAlgorithm,
      chooseAlgorithm<cudnnConvolutionBwdFilterAlgoPerf_t>);

template <typename Choice>
void chooseForData(Handle& /*handle*/, Unused /*aLayout*/, Unused /*a*/, Unused /*bLayout*/,
                   Unused /*b*/, Unused /*options*/, Unused /*resultLayout*/, Unused /*result*/,
                   int room, int* count, Choice* choices, Unused /*workspace*/,
                   Unused /*workspaceBytes*/) {
  offerOnlyAlgorithm(room, count, choices);
}
SERVE(cudnnFindConvolutionForwardAlgorithmEx, chooseForData<cudnnConvolutionFwdAlgoPerf_t>);
SERVE(cudnnFindConvolutionBackwardDataAlgorithmEx,
      chooseForData<cudnnConvolutionBwdDataAlgoPerf_t>);
SERVE(cudnnFindConvolutionBackwardFilterAlgorithmEx,
      chooseForData<cudnnConvolutionBwdFilterAlgoPerf_t>);

void forward(Handle& handle, const void* alpha, Layout xLayout, const void* x, Layout wLayout,
             const void* w, Held<ConvolutionOptions> held, int /*algorithm*/, Unused /*workspace*/,
             Unused /*workspaceBytes*/, const void* beta, Layout yLayout, const void* y) {
  run(handle, convolutionOf(Result::Y, *held, xLayout.at(x), wLayout.at(w), yLayout.at(y)), yLayout,
      alpha, beta);
}
SERVE(cudnnConvolutionForward, forward);

void backwardData(Handle& handle, const void* alpha, Layout wLayout, const void* w, Layout yLayout,
                  const void* dy, Held<ConvolutionOptions> held, int /*algorithm*/,
                  Unused /*workspace*/, Unused /*workspaceBytes*/, const void* beta, Layout xLayout,
                  const void* dx) {
  run(handle, convolutionOf(Result::X, *held, xLayout.at(dx), wLayout.at(w), yLayout.at(dy)),
      xLayout, alpha, beta);
}
SERVE(cudnnConvolutionBackwardData, backwardData);

void backwardFilter(Handle& handle, const void* alpha, Layout xLayout, const void* x,
                    Layout yLayout, const void* dy, Held<ConvolutionOptions> held,
                    int /*algorithm*/, Unused /*workspace*/, Unused /*workspaceBytes*/,
                    const void* beta, Layout wLayout, const void* dw) {
  run(handle, convolutionOf(Result::W, *held, xLayout.at(x), wLayout.at(dw), yLayout.at(dy)),
      wLayout, alpha, beta);
}
SERVE(cudnnConvolutionBackwardFilter, backwardFilter);

void backwardBias(Handle& handle, const void* alpha, Layout yLayout, const void* dy,
                  const void* beta, Layout biasLayout, const void* dBias) {
  dnn::sumChannels(handle.stream, yLayout.at(dy), biasLayout.output(alpha, beta, dBias));
}
SERVE(cudnnConvolutionBackwardBias, backwardBias);

void fusedForward(Handle& handle, const void* alpha, Layout xLayout, const void* x, Layout wLayout,
                  const void* w, Held<ConvolutionOptions> held, int /*algorithm*/,
                  Unused /*workspace*/, Unused /*workspaceBytes*/, const void* zFactor,
                  Layout zLayout, const void* z, Layout biasLayout, const void* bias,
                  Held<ActivationOptions> activation, Layout yLayout, const void* y) {
  const Stream& stream = handle.stream;
  const Function function = activation->function();
  const Tensor result = yLayout.at(y);
  const Tensor offsets = biasLayout.at(bias).broadcastTo(result);
  // Sums are rounded to a narrow type only at the end.
  const dnn::TemporaryTensor sums(stream, result);
  dnn::Convolution convolution =
      convolutionOf(Result::Y, *held, xLayout.at(x), wLayout.at(w), sums.tensor);
  convolution.alpha = yLayout.factor(alpha);
  convolution.beta = 1;
  convolution.check();
  const double factor = yLayout.factor(zFactor);
  dnn::pointwise(stream, {Function::Kind::Add}, {offsets},
                 {factor != 0 ? zLayout.at(z) : Tensor{}, factor}, {sums.tensor});
  dnn::convolve(stream, convolution);
  dnn::pointwise(stream, function, {sums.tensor}, {}, {result});
}
SERVE(cudnnConvolutionBiasActivationForward, fusedForward);

}  // namespace anywarp::math::cudnn
