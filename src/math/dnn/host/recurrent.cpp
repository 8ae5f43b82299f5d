// The inputs of all steps are multiplied at once. Each step then has one product and a cell for
// each sequence that is still running.
#include "math/dnn/recurrent.h"

#include "math/blas/host/gemm.h"
#include "math/dnn/host/arrays.h"
#include "math/dnn/portable/cells.h"
#include "math/dnn/portable/split_mix.h"
#include "math/dnn/tape.h"

namespace anywarp::math::dnn {
namespace {

/// A matrix by rows.
template <typename T>
struct Rows {
  T* operator[](int64_t row) const { return data + row * width; }
  Rows part(int64_t first, int64_t rows) const { return {(*this)[first], rows, width}; }
  std::span<T> all() const { return {data, static_cast<size_t>(count * width)}; }
  View view() const {
    return {{Arrays<T>::kType, reinterpret_cast<std::byte*>(data), width, count, width},
            Transpose::Yes};
  }

  T* data = nullptr;
  int64_t count = 0;
  int64_t width = 0;
};

template <typename T>
class Unrolled {
 public:
  Unrolled(Arrays<T>& arrays, const Recurrence& recurrence)
      : arrays_(arrays),
        given_(recurrence),
        network_(recurrence.network),
        timetable_(recurrence.inputs),
        tokens_(recurrence.inputs.tokens()),
        tape_(placeTape()) {}

  void forward(Address x, const States& first, Address y, const States& last) {
    weights_ = const_cast<T*>(arrays_.read(weightTensor()));
    const Rows<T> hidden = fetchStates(first.hidden, network_.outputSize);
    const Rows<T> memory = fetchStates(first.memory, network_.hiddenSize);
    const Rows<T> top = zeros(tokens_, given_.outputs.vectorSize);
    fetchTokens(given_.inputs, x, tape_.layers[0].input);
    for (int64_t pass = 0; pass < network_.passes(); ++pass) {
      const int64_t layer = pass / network_.directions;
      if (pass % network_.directions == 0) {
        dropOut(tape_.layers[layer]);
      }
      runPass(pass, statesOf(hidden, pass), statesOf(memory, pass),
              layer + 1 < network_.layers ? tape_.layers[layer + 1].input : top);
    }
    storeTokens(top, given_.outputs, y, given_.outputs.padding);
    storeStates(hidden, last.hidden);
    storeStates(memory, last.memory);
  }

  void backward(Address dy, const States& dLast, Address dx, const States& dFirst) {
    weights_ = const_cast<T*>(arrays_.read(weightTensor()));
    const Rows<T> dHidden = fetchStates(dLast.hidden, network_.outputSize);
    const Rows<T> dMemory = fetchStates(dLast.memory, network_.hiddenSize);
    Rows<T> above = zeros(tokens_, given_.outputs.vectorSize);
    fetchTokens(given_.outputs, dy, above);
    for (int64_t layer = network_.layers - 1; layer >= 0; --layer) {
      const Rows<T> below = zeros(tokens_, network_.inputSizeOf(layer));
      for (int64_t direction = 0; direction < network_.directions; ++direction) {
        const int64_t pass = layer * network_.directions + direction;
        reversePass(pass, statesOf(dHidden, pass), statesOf(dMemory, pass), above);
        product(tape_.passes[pass].dGates.view(), weightsOf(pass).input.view(), 1, below);
      }
      scale(below, tape_.layers[layer].kept);
      above = below;
    }
    storeTokens(above, given_.inputs, dx, 0);
    storeStates(dHidden, dFirst.hidden);
    storeStates(dMemory, dFirst.memory);
  }

  void sumWeightGradients(bool adds) {
    weights_ = arrays_.write({weightTensor(), 1, adds ? 1.0 : 0.0});
    const Rows<T> ones = zeros(1, tokens_);
    std::ranges::fill(ones.all(), 1);
    for (int64_t index = 0; index < network_.passes(); ++index) {
      const auto& pass = tape_.passes[index];
      const Weights sums = weightsOf(index);
      const Rows<T>& input = tape_.layers[index / network_.directions].input;
      product(pass.dGates.view().transpose(), input.view(), 0, sums.input);
      product(pass.dRecurrent.view().transpose(), pass.previous.view(), 0, sums.recurrent);
      product(pass.dProjected.view().transpose(), pass.unprojected.view(), 0, sums.projection);
      product(ones.view(), pass.dGates.view(), 0, sums.inputBias);
      product(ones.view(), pass.dRecurrent.view(), 0, sums.recurrentBias);
    }
  }

 private:
  using Weights = WeightParts<Rows<T>>;

  Tape<Rows<T>> placeTape() const {
    const bool trains = given_.tape != 0;
    const int64_t size = elementsOfTape(network_, tokens_, trains);
    T* memory =
        trains ? &arrays_.host.write(Vector{Arrays<T>::kType, given_.tape, size}).template at<T>(0)
               : arrays_.temporary(size);
    return {network_, tokens_, trains,
            [&](int64_t start, int64_t width) { return Rows<T>{memory + start, tokens_, width}; }};
  }

  Tensor weightTensor() const {
    return Tensor::packed(network_.type, given_.weights, {network_.weightCount()});
  }

  Weights weightsOf(int64_t pass) const {
    return weightPartsOf(network_, pass, [&](int64_t start, int64_t count, int64_t width) {
      return Rows<T>{weights_ + start, count, width};
    });
  }

  Rows<T> zeros(int64_t count, int64_t width) {
    return {arrays_.zeros(count * width), count, width};
  }

  Rows<T> statesOf(const Rows<T>& all, int64_t pass) const {
    return all.part(pass * given_.inputs.count(), given_.inputs.count());
  }

  /// c = a b + beta c
  void product(const View& a, const View& b, double beta, const Rows<T>& c) const {
    if (c.count > 0) {
      multiply(arrays_.host, Number::of(Arrays<T>::kType, 1), a, b,
               Number::of(Arrays<T>::kType, beta), c.view());
    }
  }

  void applyWeights(const Rows<T>& in, const Rows<T>& weights, const Rows<T>& bias,
                    const Rows<T>& out) const {
    for (int64_t row = 0; row < out.count; ++row) {
      std::ranges::copy(bias.all(), out[row]);
    }
    product(in.view(), weights.view().transpose(), bias.count, out);
  }

  void runPass(int64_t index, const Rows<T>& hidden, const Rows<T>& memory,
               const Rows<T>& outputs) {
    const auto& pass = tape_.passes[index];
    const Weights weights = weightsOf(index);
    const int64_t column = index % network_.directions * hidden.width;
    applyWeights(tape_.layers[index / network_.directions].input, weights.input, weights.inputBias,
                 pass.gates);
    const Rows<T> recurrent = zeros(hidden.count, pass.gates.width);
    for (int64_t turn = 0; turn < timetable_.steps(); ++turn) {
      const auto [first, count] = timetable_.tokensAt(turn, network_.runsBackwards(index));
      const Rows<T> running = hidden.part(0, count);
      const Rows<T> results = network_.projects() ? pass.unprojected.part(first, count) : running;
      std::ranges::copy(running.all(), pass.previous[first]);
      applyWeights(running, weights.recurrent, weights.recurrentBias, recurrent.part(0, count));
      arrays_.forEach(count, 4 * recurrent.width, [&](int64_t rank) ANYWARP_INLINE {
        const CellStep<T> step{network_.hiddenSize, pass.gates[first + rank],
                               recurrent[rank],     pass.previous[first + rank],
                               memory[rank],        pass.carried[first + rank],
                               results[rank]};
        step.run(network_.cell);
      });
      if (network_.projects()) {
        applyWeights(results, weights.projection, {}, running);
      }
      for (int64_t rank = 0; rank < count; ++rank) {
        std::copy_n(hidden[rank], hidden.width, outputs[first + rank] + column);
      }
    }
  }

  void reversePass(int64_t index, const Rows<T>& dHidden, const Rows<T>& dMemory,
                   const Rows<T>& dOutputs) {
    const auto& pass = tape_.passes[index];
    const Weights weights = weightsOf(index);
    const int64_t column = index % network_.directions * dHidden.width;
    const Rows<T> dResults = network_.projects() ? zeros(dHidden.count, dMemory.width) : dHidden;
    for (int64_t turn = timetable_.steps() - 1; turn >= 0; --turn) {
      const auto [first, count] = timetable_.tokensAt(turn, network_.runsBackwards(index));
      const Rows<T> running = dHidden.part(0, count);
      for (int64_t rank = 0; rank < count; ++rank) {
        std::transform(running[rank], running[rank + 1], dOutputs[first + rank] + column,
                       running[rank], std::plus());
      }
      if (network_.projects()) {
        std::ranges::copy(running.all(), pass.dProjected[first]);
        product(running.view(), weights.projection.view(), 0, dResults.part(0, count));
      }
      arrays_.forEach(count, 2 * pass.gates.width, [&](int64_t rank) ANYWARP_INLINE {
        const int64_t token = first + rank;
        const CellGradient<T> step{network_.hiddenSize, pass.gates[token],     pass.previous[token],
                                   pass.carried[token], dResults[rank],        dMemory[rank],
                                   pass.dGates[token],  pass.dRecurrent[token]};
        step.run(network_.cell);
      });
      product(pass.dRecurrent.part(first, count).view(), weights.recurrent.view(),
              network_.cell == Cell::Gru ? 1 : 0, running);
    }
  }

  static void scale(const Rows<T>& values, const Rows<T>& factors) {
    std::ranges::transform(factors.all(), values.all(), values.data, std::multiplies());
  }

  void dropOut(const Tape<Rows<T>>::Layer& layer) {
    if (layer.kept.width == 0) {
      return;
    }
    const double chance = network_.dropout.chance;
    const uint64_t threshold = thresholdOf(chance);
    if (random_.size == 0) {
      random_ = arrays_.host.write(Vector{Type::I64, network_.dropout.state, 2});
    }
    for (T& factor : layer.kept.all()) {
      const bool kept =
          uniformBits(random_.at<uint64_t>(0), random_.at<uint64_t>(1)++) >= threshold;
      factor = kept ? 1 / (1 - chance) : 0;
    }
    scale(layer.input, layer.kept);
  }

  void fetchTokens(const Sequences& sequences, Address data, const Rows<T>& to) {
    const T* stored = arrays_.read(sequences.at(data));
    for (int64_t token = 0; const int64_t row : timetable_.rowsIn(sequences)) {
      std::copy_n(stored + row * to.width, to.width, to[token++]);
    }
  }

  void storeTokens(const Rows<T>& from, const Sequences& sequences, Address data, T padding) {
    T* stored = arrays_.write({sequences.at(data)});
    std::fill_n(stored, sequences.at(data).elements(), padding);
    for (int64_t token = 0; const int64_t row : timetable_.rowsIn(sequences)) {
      std::copy_n(from[token++], from.width, stored + row * from.width);
    }
  }

  /// Where a row of states, which are by rank, lies in the program's tensor.
  int64_t placeOfState(const Rows<T>& states, int64_t row) const {
    const int64_t rank = row % given_.inputs.count();
    return (row - rank + timetable_.ranked[rank]) * states.width;
  }

  Rows<T> fetchStates(Address data, int64_t width) {
    const Rows<T> states = zeros(network_.passes() * given_.inputs.count(), width);
    const T* stored = arrays_.read(Tensor::packed(network_.type, data, {states.count, width}));
    for (int64_t row = 0; stored != nullptr && row < states.count; ++row) {
      std::copy_n(stored + placeOfState(states, row), width, states[row]);
    }
    return states;
  }

  void storeStates(const Rows<T>& states, Address data) {
    T* stored = arrays_.write({Tensor::packed(network_.type, data, {states.count, states.width})});
    for (int64_t row = 0; stored != nullptr && row < states.count; ++row) {
      std::copy_n(states[row], states.width, stored + placeOfState(states, row));
    }
  }

  Arrays<T>& arrays_;
  const Recurrence& given_;
  const Network& network_;
  Timetable timetable_;
  int64_t tokens_;
  Tape<Rows<T>> tape_;
  T* weights_ = nullptr;
  HostVector random_;  // dropout's state
};

}  // namespace

void RecurrentStep::computeOnHost(Host& host) const {
  computeOnArrays(host, recurrence.network.type,
                  [&](auto& arrays) { takeWith(Unrolled(arrays, recurrence)); });
}

void DropoutSeeding::computeOnHost(Host& host) const {
  const HostVector words = host.write(Vector{Type::I64, state, 2});
  words.at<uint64_t>(0) = seed;
  words.at<uint64_t>(1) = 0;
}

}  // namespace anywarp::math::dnn
