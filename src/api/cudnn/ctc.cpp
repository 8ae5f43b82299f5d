#include "math/dnn/ctc.h"

#include <numeric>

#include "api/cudnn/arguments.h"

namespace anywarp::math::cudnn {
namespace {

dnn::CtcLoss lossOf(Held<CtcOptions> held, const Tensor& scores, const void* costs,
                    const Tensor& gradients) {
  expect(scores.rank == 3 && costs != nullptr);
  return {.scores = scores,
          .appliesSoftmax = held->appliesSoftmax,
          .costs = Tensor::packed(scores.type, addressOf(costs), {scores.size(1)}),
          .gradients = gradients,
          .skipsImpossible = held->skipsImpossible};
}

dnn::IntegerList checkedCopy(const int* values, int64_t count, int64_t greatest) {
  expect(values != nullptr || count == 0);
  dnn::IntegerList list{.given = {values, values + count}};
  if (std::ranges::any_of(list.given, [&](int value) { return value < 0 || value > greatest; })) {
    fail(Status::InvalidValue, "a label or a length is out of range");
  }
  return list;
}

}  // namespace

/// To propagate NaNs is the older name for skipping the gradient of a label that cannot be read.
void setLoss(Held<CtcOptions> held, DataType type, int normalization, int gradientMode,
             int longestLabel) {
  expect(type.value == CUDNN_DATA_FLOAT || type.value == CUDNN_DATA_DOUBLE, Status::NotSupported);
  held.edit() = {type.value, choose("normalization", normalization, {false, true}),
                 choose("gradient mode", gradientMode, {false, true}), longestLabel};
}
SERVE(cudnnSetCTCLossDescriptor_v8, setLoss);
SERVE(cudnnSetCTCLossDescriptor_v9, setLoss);

void setUnboundedLoss(Held<CtcOptions> held, DataType type, int normalization, int gradientMode) {
  setLoss(held, type, normalization, gradientMode, 0);
}
SERVE(cudnnSetCTCLossDescriptorEx, setUnboundedLoss);

void setPlainLoss(Held<CtcOptions> held, DataType type) { setLoss(held, type, 0, 0, 0); }
SERVE(cudnnSetCTCLossDescriptor, setPlainLoss);

void getLoss(Held<CtcOptions> held, cudnnDataType_t* type, void* normalization, void* gradientMode,
             int* longestLabel) {
  const CtcOptions options = held.orBlank();
  storeIfWanted(type, options.computeType);
  storeIfWanted(static_cast<int*>(normalization), options.appliesSoftmax);
  storeIfWanted(static_cast<int*>(gradientMode), options.skipsImpossible);
  storeIfWanted(longestLabel, options.longestLabel);
}
SERVE(cudnnGetCTCLossDescriptor_v8, getLoss);
SERVE(cudnnGetCTCLossDescriptor_v9, getLoss);

void getUnboundedLoss(Held<CtcOptions> held, cudnnDataType_t* type, void* normalization,
                      void* gradientMode) {
  getLoss(held, type, normalization, gradientMode, nullptr);
}
SERVE(cudnnGetCTCLossDescriptorEx, getUnboundedLoss);

void getPlainLoss(Held<CtcOptions> held, cudnnDataType_t* type) {
  getLoss(held, type, nullptr, nullptr, nullptr);
}
SERVE(cudnnGetCTCLossDescriptor, getPlainLoss);

void lossOfHostLabels(Handle& handle, Layout layout, const void* scores, const int* labels,
                      const int* labelLengths, const int* inputLengths, const void* costs,
                      Layout gradientLayout, const void* gradients, int /*algorithm*/,
                      Held<CtcOptions> held, Unused /*workspace*/, Unused /*workspaceBytes*/) {
  dnn::CtcLoss loss = lossOf(held, layout.at(scores), costs, gradientLayout.atOrAbsent(gradients));
  loss.inputLengths = checkedCopy(inputLengths, layout->size(1), layout->size(0));
  loss.labelLengths = checkedCopy(labelLengths, layout->size(1), INT32_MAX);
  const std::vector<int>& lengths = loss.labelLengths.given;
  loss.labels = checkedCopy(labels, std::accumulate(lengths.begin(), lengths.end(), int64_t{}),
                            layout->size(2) - 1);
  dnn::ctcLoss(handle.stream, loss);
}
SERVE(cudnnCTCLoss, lossOfHostLabels);

void lossOfDeviceLabels(Handle& handle, int /*algorithm*/, Held<CtcOptions> held, Layout layout,
                        const void* scores, const int* labels, const int* labelLengths,
                        const int* inputLengths, const void* costs, Layout gradientLayout,
                        const void* gradients, Unused /*workspaceBytes*/, Unused /*workspace*/) {
  expect(labels != nullptr && labelLengths != nullptr && inputLengths != nullptr);
  dnn::CtcLoss loss = lossOf(held, layout.at(scores), costs, gradientLayout.atOrAbsent(gradients));
  loss.labels = {addressOf(labels)};
  loss.labelLengths = {addressOf(labelLengths)};
  loss.inputLengths = {addressOf(inputLengths)};
  dnn::ctcLoss(handle.stream, loss);
}
SERVE(cudnnCTCLoss_v8, lossOfDeviceLabels);

}  // namespace anywarp::math::cudnn
