// The lengths of sequences are taken from their descriptors, which the device's copy must match.
#include "math/dnn/recurrent.h"

#include <utility>

#include "api/cudnn/arguments.h"

namespace anywarp::math::cudnn {
namespace {

using dnn::RecurrentStep;

Type sequenceType(DataType type) {
  return type.among({CUDNN_DATA_FLOAT, CUDNN_DATA_DOUBLE, CUDNN_DATA_HALF, CUDNN_DATA_BFLOAT16},
                    Status::NotSupported);
}

dnn::Recurrence recurrenceOf(const NetworkOptions& network, const Sequences& x, const Sequences& y,
                             const void* weights, size_t weightBytes) {
  if (x.vectorSize != network.inputSize || x.lengths != y.lengths ||
      y.vectorSize != network.directions * network.outputSize) {
    fail(Status::InvalidValue, "the sequences do not fit the network, or each other");
  }
  if (network.cell == Network::Cell::Lstm && network.clipping.mode != CUDNN_RNN_CLIP_NONE) {
    fail(Status::NotSupported, "clipping an LSTM's cells is not supported");
  }
  if (x.tokens() == 0) {
    fail(Status::NotSupported, "all the sequences are empty");
  }
  if (weights == nullptr ||
      std::cmp_less(weightBytes, network.weightCount() * sizeOf(network.type))) {
    fail(Status::InvalidValue, "the space of the weights is too small");
  }
  return {network, x, y, addressOf(weights), 0};
}

dnn::Recurrence withTape(dnn::Recurrence recurrence, size_t bytes, const void* tape) {
  if (tape == nullptr || std::cmp_less(bytes, recurrence.tapeBytes())) {
    fail(Status::InvalidValue, "the reserve space is too small");
  }
  recurrence.tape = addressOf(tape);
  return recurrence;
}

dnn::States statesOf(const dnn::Recurrence& recurrence, Layout hiddenLayout, const void* hidden,
                     Layout memoryLayout, const void* memory) {
  const Network& network = recurrence.network;
  const auto checked = [&](Layout layout, const void* data, int64_t size) {
    if (data != nullptr) {
      dnn::expectSameSizes(
          *layout, Tensor::packed({}, 0, {network.passes(), recurrence.inputs.count(), size}));
      expect(layout->isPacked() && layout->type == network.type, Status::NotSupported);
    }
    return addressOf(data);
  };
  return {checked(hiddenLayout, hidden, network.outputSize),
          checked(memoryLayout, network.cell == Network::Cell::Lstm ? memory : nullptr,
                  network.hiddenSize)};
}

}  // namespace

void getStateBytes(Handle& /*handle*/, size_t* bytes) {
  pointee(bytes) = dnn::Dropout::kStateBytes;
}
SERVE(cudnnDropoutGetStatesSize, getStateBytes);

void setDropout(bool seeds, Held<dnn::Dropout> held, Handle& handle, float chance,
                const void* state, size_t bytes, uint64_t seed) {
  expect(chance >= 0 && chance <= 1 && (state == nullptr || bytes >= dnn::Dropout::kStateBytes));
  dnn::Dropout& dropout = held.edit();
  dropout = {chance, state != nullptr ? addressOf(state) : dropout.state, seed};
  if (seeds && state != nullptr) {
    dispatch(handle.stream, dnn::DropoutSeeding{dropout.state, seed});
  }
}
SERVE(cudnnRestoreDropoutDescriptor, setDropout, false);
SERVE(cudnnSetDropoutDescriptor, setDropout, true);

void getDropout(Held<dnn::Dropout> held, Handle& /*handle*/, float* chance, void** state,
                unsigned long long* seed) {
  const dnn::Dropout dropout = held.orBlank();
  storeIfWanted(chance, dropout.chance);
  storeIfWanted(state, reinterpret_cast<void*>(dropout.state));
  storeIfWanted(seed, dropout.seed);
}
SERVE(cudnnGetDropoutDescriptor, getDropout);

void setNetwork(Held<NetworkOptions> held, cudnnRNNAlgo_t algorithm, cudnnRNNMode_t cell,
                cudnnRNNBiasMode_t bias, cudnnDirectionMode_t direction, cudnnRNNInputMode_t input,
                DataType type, DataType computeType, cudnnMathType_t mathType, int inputSize,
                int hiddenSize, int outputSize, int layers, Held<dnn::Dropout> dropout,
                uint32_t flags) {
  using enum Network::Cell;
  if (choose("input mode", input, {false, true})) {
    fail(Status::NotSupported, "inputs without weights are not supported");
  }
  expect(static_cast<unsigned>(algorithm) < CUDNN_RNN_ALGO_COUNT);
  expect(flags <= CUDNN_RNN_PADDED_IO_ENABLED);
  expect(std::min({inputSize, hiddenSize, outputSize, layers}) > 0);
  const Network network{choose("cell", cell, {Relu, Tanh, Lstm, Gru}),
                        sequenceType(type),
                        choose("bias", bias, {false, true, true, false}),
                        choose("bias", bias, {false, false, true, true}),
                        choose("direction", direction, {1, 2}),
                        layers,
                        inputSize,
                        hiddenSize,
                        outputSize,
                        dropout ? dropout.orBlank() : dnn::Dropout{}};
  expect(cell == CUDNN_LSTM ? outputSize <= hiddenSize : outputSize == hiddenSize,
         Status::NotSupported);
  computeType.among({dataTypeOf(arithmeticOf(network.type)),
                     network.type == Type::BF16 ? CUDNN_DATA_FLOAT : type.value},
                    Status::NotSupported);
  held.edit() = {network,          algorithm, computeType.value, checkedMathType(mathType),
                 dropout.handle(), flags};
}
SERVE(cudnnSetRNNDescriptor_v8, setNetwork);

void getNetwork(Held<NetworkOptions> held, cudnnRNNAlgo_t* algorithm, cudnnRNNMode_t* cell,
                cudnnRNNBiasMode_t* bias, cudnnDirectionMode_t* direction,
                cudnnRNNInputMode_t* input, cudnnDataType_t* type, cudnnDataType_t* computeType,
                cudnnMathType_t* mathType, int* inputSize, int* hiddenSize, int* outputSize,
                int* layers, cudnnDropoutDescriptor_t* dropout, uint32_t* flags) {
  const NetworkOptions network = held.orBlank();
  const auto biases = network.hasInputBias
                          ? std::array{CUDNN_RNN_SINGLE_INP_BIAS, CUDNN_RNN_DOUBLE_BIAS}
                          : std::array{CUDNN_RNN_NO_BIAS, CUDNN_RNN_SINGLE_REC_BIAS};
  storeIfWanted(algorithm, network.algorithm);
  storeIfWanted(cell, static_cast<cudnnRNNMode_t>(network.cell));
  storeIfWanted(bias, biases[network.hasRecurrentBias ? 1 : 0]);
  storeIfWanted(direction, network.directions == 2 ? CUDNN_BIDIRECTIONAL : CUDNN_UNIDIRECTIONAL);
  storeIfWanted(input, CUDNN_LINEAR_INPUT);
  storeIfWanted(type, dataTypeOf(network.type));
  storeIfWanted(computeType, network.computeType);
  storeIfWanted(mathType, network.mathType);
  storeIfWanted(inputSize, network.inputSize);
  storeIfWanted(hiddenSize, network.hiddenSize);
  storeIfWanted(outputSize, network.outputSize);
  storeIfWanted(layers, network.layers);
  storeIfWanted(dropout,
                static_cast<cudnnDropoutDescriptor_t>(const_cast<void*>(network.dropoutHandle)));
  storeIfWanted(flags, network.flags);
}
SERVE(cudnnGetRNNDescriptor_v8, getNetwork);

void setClipping(Held<NetworkOptions> held, cudnnRNNClipMode_t mode, cudnnNanPropagation_t nan,
                 double least, double greatest) {
  expect(static_cast<unsigned>(mode) <= CUDNN_RNN_CLIP_MINMAX && least <= greatest);
  held.edit().clipping = {mode, nan, least, greatest};
}
SERVE(cudnnRNNSetClip_v8, setClipping);

void setPlainClipping(Held<NetworkOptions> held, cudnnRNNClipMode_t mode, double least,
                      double greatest) {
  setClipping(held, mode, CUDNN_PROPAGATE_NAN, least, greatest);
}
SERVE(cudnnRNNSetClip_v9, setPlainClipping);

void getClipping(Held<NetworkOptions> held, cudnnRNNClipMode_t* mode, cudnnNanPropagation_t* nan,
                 double* least, double* greatest) {
  const Clipping clipping = held.orBlank().clipping;
  storeIfWanted(mode, clipping.mode);
  storeIfWanted(nan, clipping.nan);
  storeIfWanted(least, clipping.least);
  storeIfWanted(greatest, clipping.greatest);
}
SERVE(cudnnRNNGetClip_v8, getClipping);

void getPlainClipping(Held<NetworkOptions> held, cudnnRNNClipMode_t* mode, double* least,
                      double* greatest) {
  getClipping(held, mode, nullptr, least, greatest);
}
SERVE(cudnnRNNGetClip_v9, getPlainClipping);

void setSequences(Held<Sequences> held, DataType dataType, cudnnRNNDataLayout_t layout, int longest,
                  int count, int vectorSize, const int* lengths, const void* padding) {
  using enum Sequences::Layout;
  expect(static_cast<unsigned>(dataType.value) <= CUDNN_DATA_COMPLEX_FP64);
  const Type type = sequenceType(dataType);
  expect(std::min({longest, count, vectorSize}) > 0 && lengths != nullptr);
  expect(longest <= UINT16_MAX, Status::NotSupported);
  const Sequences sequences{type,
                            choose("layout", layout, {ByTime, PackedByTime, BySequence}),
                            longest,
                            vectorSize,
                            {lengths, lengths + count},
                            padding != nullptr ? Number(type, padding).value().real() : 0};
  const auto [least, greatest] = std::ranges::minmax(sequences.lengths);
  const bool packed = sequences.layout == PackedByTime;
  if (least < (packed ? 1 : 0) || greatest > longest ||
      (packed &&
       (greatest < longest || !std::ranges::is_sorted(sequences.lengths, std::greater())))) {
    fail(Status::InvalidValue, "a length is out of range, or packed lengths do not decrease");
  }
  held.edit() = sequences;
}
SERVE(cudnnSetRNNDataDescriptor, setSequences);

void getSequences(Held<Sequences> held, cudnnDataType_t* type, cudnnRNNDataLayout_t* layout,
                  int* longest, int* count, int* vectorSize, int room, int* lengths,
                  void* padding) {
  const Sequences sequences = held.orBlank();
  expect(room >= 0 && padding != nullptr);
  pointee(type) = dataTypeOf(sequences.type);
  pointee(layout) = static_cast<cudnnRNNDataLayout_t>(sequences.layout);
  pointee(longest) = static_cast<int>(sequences.longest);
  pointee(count) = static_cast<int>(sequences.count());
  pointee(vectorSize) = static_cast<int>(sequences.vectorSize);
  storeList(lengths, room, sequences.count(), [&](int it) { return sequences.lengths[it]; });
  std::memcpy(padding, Number::of(sequences.type, sequences.padding).data(),
              sizeOf(sequences.type));
}
SERVE(cudnnGetRNNDataDescriptor, getSequences);

void getWeightBytes(Handle& /*handle*/, Held<NetworkOptions> network, size_t* bytes) {
  pointee(bytes) = network->weightCount() * sizeOf(network->type);
}
SERVE(cudnnGetRNNWeightSpaceSize, getWeightBytes);

void getSpaces(Handle& /*handle*/, Held<NetworkOptions> network, cudnnForwardMode_t mode,
               Held<Sequences> x, size_t* workBytes, size_t* tapeBytes) {
  const bool trains = choose("mode", mode, {false, true});
  storeIfWanted(tapeBytes, trains ? dnn::Recurrence{*network, *x}.tapeBytes() : 0);
  storeIfWanted(workBytes, 0);
}
SERVE(cudnnGetRNNTempSpaceSizes, getSpaces);

/// The matrices of the input's gates come first, then the recurrent ones, then the projection.
void findWeights(Handle& /*handle*/, Held<NetworkOptions> held, int pass, size_t /*bytes*/,
                 const void* weights, int matrix, Layout matrixLayout, void** matrixAddress,
                 Layout biasLayout, void** biasAddress) {
  const Network& network = *held;
  const int64_t gates = network.gates();
  const int64_t hidden = network.hiddenSize;
  expect(pass >= 0 && pass < network.passes() && matrix >= 0);
  expect(matrix < 2 * gates || (matrix == 2 * gates && network.cell == Network::Cell::Lstm));
  const auto report = [&](Layout layout, void** address, bool exists, int64_t start, int64_t rows,
                          int64_t columns) {
    const int64_t offset = (start + matrix % gates * rows * columns) * sizeOf(network.type);
    storeIfWanted(address, exists ? reinterpret_cast<void*>(addressOf(weights) + offset) : nullptr);
    if (layout) {
      layout.edit() = exists ? Tensor::packed(network.type, 0, {1, rows, columns}) : Tensor{};
    }
  };
  const dnn::WeightPlaces at = network.placesOf(pass);
  if (matrix < gates) {
    report(matrixLayout, matrixAddress, true, at.input, hidden,
           network.inputSizeOf(pass / network.directions));
    report(biasLayout, biasAddress, network.hasInputBias, at.inputBias, hidden, 1);
  } else if (matrix < 2 * gates) {
    report(matrixLayout, matrixAddress, true, at.recurrent, hidden, network.outputSize);
    report(biasLayout, biasAddress, network.hasRecurrentBias, at.recurrentBias, hidden, 1);
  } else {
    report(matrixLayout, matrixAddress, network.projects(), at.projection, network.outputSize,
           hidden);
    report(biasLayout, biasAddress, false, 0, 0, 0);
  }
}
SERVE(cudnnGetRNNWeightParams, findWeights);

void runForward(Handle& handle, Held<NetworkOptions> network, cudnnForwardMode_t mode,
                const int* /*lengths*/, Held<Sequences> inputs, const void* x,
                Held<Sequences> outputs, const void* y, Layout hLayout, const void* hx,
                const void* hy, Layout cLayout, const void* cx, const void* cy, size_t weightBytes,
                const void* weights, size_t /*workBytes*/, Unused /*workspace*/, size_t tapeBytes,
                const void* tape) {
  expect(x != nullptr && y != nullptr);
  dnn::Recurrence recurrence = recurrenceOf(*network, *inputs, *outputs, weights, weightBytes);
  if (choose("mode", mode, {false, true})) {
    recurrence = withTape(recurrence, tapeBytes, tape);
    expect(network->dropout.chance == 0 || network->dropout.state != 0);
  }
  dispatch(handle.stream,
           RecurrentStep{RecurrentStep::Kind::Forward, recurrence, addressOf(x),
                         statesOf(recurrence, hLayout, hx, cLayout, cx), addressOf(y),
                         statesOf(recurrence, hLayout, hy, cLayout, cy)});
}
SERVE(cudnnRNNForward, runForward);

void runBackward(Handle& handle, Held<NetworkOptions> network, const int* /*lengths*/,
                 Held<Sequences> outputs, const void* /*y*/, const void* dy, Held<Sequences> inputs,
                 const void* dx, Layout hLayout, const void* /*hx*/, const void* dhy,
                 const void* dhx, Layout cLayout, const void* /*cx*/, const void* dcy,
                 const void* dcx, size_t weightBytes, const void* weights, size_t /*workBytes*/,
                 Unused /*workspace*/, size_t tapeBytes, const void* tape) {
  expect(dx != nullptr && dy != nullptr);
  const dnn::Recurrence recurrence =
      withTape(recurrenceOf(*network, *inputs, *outputs, weights, weightBytes), tapeBytes, tape);
  dispatch(handle.stream,
           RecurrentStep{RecurrentStep::Kind::Backward, recurrence, addressOf(dy),
                         statesOf(recurrence, hLayout, dhy, cLayout, dcy), addressOf(dx),
                         statesOf(recurrence, hLayout, dhx, cLayout, dcx)});
}
SERVE(cudnnRNNBackwardData_v8, runBackward);

void runBackwardWeights(Handle& handle, Held<NetworkOptions> network, cudnnWgradMode_t mode,
                        const int* /*lengths*/, Held<Sequences> inputs, const void* /*x*/,
                        Layout /*hLayout*/, const void* /*hx*/, Held<Sequences> outputs,
                        const void* /*y*/, size_t weightBytes, const void* gradients,
                        size_t /*workBytes*/, Unused /*workspace*/, size_t tapeBytes,
                        const void* tape) {
  using enum RecurrentStep::Kind;
  const dnn::Recurrence recurrence =
      withTape(recurrenceOf(*network, *inputs, *outputs, gradients, weightBytes), tapeBytes, tape);
  dispatch(
      handle.stream,
      RecurrentStep{choose("mode", mode, {AddWeightGradients, SetWeightGradients}), recurrence});
}
SERVE(cudnnRNNBackwardWeights_v8, runBackwardWeights);

}  // namespace anywarp::math::cudnn
