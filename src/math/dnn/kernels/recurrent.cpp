// The host's method, with a product and a launch of cells for each step. A matrix has a column for
// each token or rank, so the weights are seen transposed.
#include "math/dnn/recurrent.h"

#include <list>

#include "math/blas/elementwise.h"
#include "math/blas/kernels/bands.h"
#include "math/blas/kernels/elementwise.h"
#include "math/blas/kernels/product.h"
#include "math/dnn/kernels/recurrent_parameters.h"
#include "math/dnn/portable/split_mix.h"
#include "math/dnn/tape.h"
#include "math/kernels/upload.h"

namespace anywarp::math::dnn {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kRecurrentPtx[]{
#embed "dnn/recurrent.ptx" suffix(, 0)
};

Matrix packedMatrix(Type type, Address data, int64_t rows, int64_t columns) {
  return {type, data, rows, columns, std::max<int64_t>(rows, 1)};
}

Matrix columnsOf(const Matrix& matrix, int64_t column, int64_t width) {
  return matrix.block(0, column, matrix.rows, width);
}

Address addressIfAny(const Matrix& matrix) { return matrix.size() > 0 ? matrix.data : 0; }

class UnrolledLaunches {
 public:
  UnrolledLaunches(const Stream& stream, const Recurrence& recurrence)
      : stream_(stream),
        given_(recurrence),
        network_(recurrence.network),
        type_(arithmeticOf(network_.type)),
        timetable_(recurrence.inputs),
        tokens_(recurrence.inputs.tokens()),
        tape_(placeTape()) {}

  void forward(Address x, const States& first, Address y, const States& last) {
    fetchWeights();
    uploadTimetable();
    const Matrix hidden = fetchStates(first.hidden, network_.outputSize);
    const Matrix memory = fetchStates(first.memory, network_.hiddenSize);
    const Matrix recurrent = temporary(network_.gates() * network_.hiddenSize, sequences());
    const Matrix top = temporary(given_.outputs.vectorSize, tokens_);
    moveTokens(given_.inputs, x, tape_.layers[0].input, false);
    for (int64_t pass = 0; pass < network_.passes(); ++pass) {
      const int64_t layer = pass / network_.directions;
      if (pass % network_.directions == 0) {
        dropOut(tape_.layers[layer].input, tape_.layers[layer].kept, network_.dropout.state);
      }
      const Matrix& outputs = layer + 1 < network_.layers ? tape_.layers[layer + 1].input : top;
      runPass(pass, statesOf(hidden, pass), statesOf(memory, pass), recurrent,
              shareOf(outputs, pass));
    }
    moveTokens(given_.outputs, y, top, true, given_.outputs.padding);
    moveStates(last.hidden, hidden, true);
    moveStates(last.memory, memory, true);
  }

  void backward(Address dy, const States& dLast, Address dx, const States& dFirst) {
    fetchWeights();
    uploadTimetable();
    const Matrix dHidden = fetchStates(dLast.hidden, network_.outputSize);
    const Matrix dMemory = fetchStates(dLast.memory, network_.hiddenSize);
    const Matrix dUnprojected = temporary(network_.projects() ? dMemory.rows : 0, sequences());
    const Matrix dInputs = temporary(network_.inputSize, tokens_);
    // A layer's passes have read it all before the gradient of its input takes its place.
    const Matrix above = temporary(given_.outputs.vectorSize, tokens_);
    moveTokens(given_.outputs, dy, above, false);
    for (int64_t layer = network_.layers - 1; layer >= 0; --layer) {
      const int64_t first = layer * network_.directions;
      for (int64_t pass = first; pass < first + network_.directions; ++pass) {
        reversePass(pass, statesOf(dHidden, pass), statesOf(dMemory, pass), dUnprojected,
                    shareOf(above, pass));
      }
      const Matrix& below = layer > 0 ? above : dInputs;
      for (int64_t pass = first; pass < first + network_.directions; ++pass) {
        multiply(Batch::of(weightsOf(pass).input), Batch::of(tape_.passes[pass].dGates),
                 pass > first, below);
      }
      dropOut(below, tape_.layers[layer].kept, 0);
    }
    moveTokens(given_.inputs, dx, dInputs, true);
    moveStates(dFirst.hidden, dHidden, true);
    moveStates(dFirst.memory, dMemory, true);
  }

  void sumWeightGradients(bool adds) {
    const Matrix stored = storedWeights();
    weights_ = adds || stored.type != type_ ? temporary(stored.rows, 1) : stored;
    const auto sumOver = [&](const Matrix& in, const Matrix& dOut, const Matrix& sums) {
      multiply(Batch::of(in), Batch::of(dOut).transposed(), false, sums);
    };
    for (int64_t index = 0; index < network_.passes(); ++index) {
      const auto& pass = tape_.passes[index];
      const Weights sums = weightsOf(index);
      sumOver(tape_.layers[index / network_.directions].input, pass.dGates, sums.input);
      sumOver(pass.previous, pass.dRecurrent, sums.recurrent);
      sumOver(pass.unprojected, pass.dProjected, sums.projection);
      for (const auto& [terms, bias] : {std::pair(pass.dGates, sums.inputBias),
                                        std::pair(pass.dRecurrent, sums.recurrentBias)}) {
        if (bias.size() > 0) {
          launchRowSums(stream_, type_, {{terms}}, {bias}, 1);
        }
      }
    }
    if (weights_.data != stored.data) {
      add(weights_, adds, stored, stored);
    }
  }

 private:
  using Weights = WeightParts<Matrix>;

  int64_t sequences() const { return given_.inputs.count(); }

  Matrix temporary(int64_t rows, int64_t columns) {
    const Scratch& room = rooms_.emplace_back(stream_, rows * columns * sizeOf(type_));
    return packedMatrix(type_, room.address(), rows, columns);
  }

  Tape<Matrix> placeTape() {
    const bool trains = given_.tape != 0;
    const Address memory =
        trains ? given_.tape : temporary(elementsOfTape(network_, tokens_, false), 1).data;
    return {network_, tokens_, trains, [&](int64_t start, int64_t width) {
              return packedMatrix(type_, memory + start * sizeOf(type_), width, tokens_);
            }};
  }

  Matrix storedWeights() const {
    return packedMatrix(network_.type, given_.weights, network_.weightCount(), 1);
  }

  void fetchWeights() {
    weights_ = storedWeights();
    if (weights_.type != type_) {
      weights_ = temporary(weights_.rows, 1);
      copyBatch(stream_, Batch::of(storedWeights()), Batch::of(weights_));
    }
  }

  Weights weightsOf(int64_t pass) const {
    return weightPartsOf(network_, pass, [&](int64_t start, int64_t count, int64_t width) {
      return packedMatrix(type_, weights_.address(start, 0), width, count);
    });
  }

  Matrix statesOf(const Matrix& all, int64_t pass) const {
    return columnsOf(all, pass * sequences(), sequences());
  }

  /// A direction's rows of a layer's outputs.
  Matrix shareOf(const Matrix& outputs, int64_t pass) const {
    return outputs.block(pass % network_.directions * network_.outputSize, 0, network_.outputSize,
                         tokens_);
  }

  void multiply(const Batch& a, const Batch& b, bool adds, const Matrix& c) const {
    BatchProduct{.a = a, .b = b, .d = Batch::of(c), .beta = Scalar::of(type_, adds ? 1 : 0)}.launch(
        stream_);
  }

  void applyWeights(const Matrix& weights, const Matrix& in, const Matrix& out) const {
    multiply(Batch::of(weights).transposed(), Batch::of(in), false, out);
  }

  /// Or without `both`, only the first.
  void add(const Matrix& a, bool both, const Matrix& b, const Matrix& sum) const {
    MatrixSum{Scalar::of(type_, 1), {{a}}, Scalar::of(type_, both ? 1 : 0), {{b}}, {{sum}}, 1}
        .launchKernels(stream_);
  }

  CellShape cellsOf(int64_t count) const {
    return {network_.cell, static_cast<int>(network_.gates()), network_.hiddenSize,
            network_.outputSize, count};
  }

  void launchCells(const char* name, const auto& given) const {
    launch(stream_, {kRecurrentPtx, name, type_},
           {piecesOf(given.shape.size * given.shape.count, kBlockThreads)}, given);
  }

  void runPass(int64_t index, const Matrix& hidden, const Matrix& memory, const Matrix& recurrent,
               const Matrix& outputs) const {
    const auto& pass = tape_.passes[index];
    const Weights weights = weightsOf(index);
    const bool projects = network_.projects();
    applyWeights(weights.input, tape_.layers[index / network_.directions].input, pass.gates);
    for (int64_t turn = 0; turn < timetable_.steps(); ++turn) {
      const auto [first, count] = timetable_.tokensAt(turn, network_.runsBackwards(index));
      const Matrix running = columnsOf(hidden, 0, count);
      const Matrix results = projects ? columnsOf(pass.unprojected, first, count) : running;
      const Batch shown = Batch::of(columnsOf(outputs, first, count));
      applyWeights(weights.recurrent, running, columnsOf(recurrent, 0, count));
      launchCells("cellStep", CellStepParameters{cellsOf(count), pass.gates.address(0, first),
                                                 recurrent.data, addressIfAny(weights.inputBias),
                                                 addressIfAny(weights.recurrentBias), hidden.data,
                                                 memory.data, pass.carried.address(0, first),
                                                 pass.previous.address(0, first), results.data,
                                                 projects ? Elements{} : shown.elements});
      if (projects) {
        applyWeights(weights.projection, results, running);
        copyBatch(stream_, Batch::of(running), shown);
      }
    }
  }

  void reversePass(int64_t index, const Matrix& dHidden, const Matrix& dMemory,
                   const Matrix& dUnprojected, const Matrix& dOutputs) const {
    const auto& pass = tape_.passes[index];
    const Weights weights = weightsOf(index);
    const bool projects = network_.projects();
    for (int64_t turn = 0; turn < timetable_.steps(); ++turn) {
      const auto [first, count] = timetable_.tokensAt(turn, !network_.runsBackwards(index));
      const Matrix running = columnsOf(dHidden, 0, count);
      const Matrix dShown = columnsOf(dOutputs, first, count);
      if (projects) {
        const Matrix dProjected = columnsOf(pass.dProjected, first, count);
        add(running, true, dShown, dProjected);
        multiply(Batch::of(weights.projection), Batch::of(dProjected), false,
                 columnsOf(dUnprojected, 0, count));
      }
      launchCells(
          "cellGradient",
          CellGradientParameters{cellsOf(count), pass.gates.address(0, first),
                                 pass.previous.address(0, first), pass.carried.address(0, first),
                                 projects ? dUnprojected.data : running.data, dMemory.data,
                                 pass.dGates.address(0, first), pass.dRecurrent.address(0, first),
                                 projects ? Elements{} : Batch::of(dShown).elements});
      multiply(Batch::of(weights.recurrent), Batch::of(columnsOf(pass.dRecurrent, first, count)),
               network_.cell == Cell::Gru, running);
    }
  }

  /// With a state, it first draws the factors.
  void dropOut(const Matrix& values, const Matrix& kept, Address state) const {
    if (kept.size() == 0) {
      return;
    }
    const double chance = network_.dropout.chance;
    const DropoutParameters given{values.data, kept.data,           kept.size(),
                                  state,       thresholdOf(chance), factor(1 / (1 - chance))};
    launch(stream_, {kRecurrentPtx, "dropOut", type_}, {piecesOf(given.count, kBlockThreads)},
           given);
    if (state != 0) {
      launch(stream_, {kRecurrentPtx, "countDraws", Type::I32}, {1, 1, 1}, given);
    }
  }

  Factor factor(double number) const { return factorOf(Scalar::of(type_, number), type_); }

  /// The ranks, and then the starts of all the steps that a tensor has room for.
  void uploadTimetable() {
    std::vector<int64_t> table = timetable_.ranked;
    table.insert(table.end(), timetable_.starts.begin(), timetable_.starts.end());
    table.resize(sequences() + std::max(given_.inputs.longest, given_.outputs.longest) + 1,
                 tokens_);
    const std::span bytes = std::as_bytes(std::span(table));
    ranked_ = rooms_.emplace_back(stream_, std::ssize(bytes)).address();
    upload(stream_, bytes, ranked_);
  }

  void moveRanked(const Batch& stored, const Matrix& own, Address starts, bool stores,
                  double padding) const {
    launch(stream_, {kRecurrentPtx, "rank", type_}, stored.blocks(),
           RankingParameters{stored.elements, Batch::of(own).elements, stored.shape(), ranked_,
                             starts, stores, factor(padding)});
  }

  void moveTokens(const Sequences& form, Address data, const Matrix& own, bool stores,
                  double padding = 0) const {
    if (form.layout == Sequences::Layout::PackedByTime) {
      const Batch stored = Batch::of(packedMatrix(form.type, data, own.rows, tokens_));
      copyBatch(stream_, stores ? Batch::of(own) : stored, stores ? stored : Batch::of(own));
      return;
    }
    const bool byTime = form.layout == Sequences::Layout::ByTime;
    const Matrix first{form.type, data, own.rows, sequences(),
                       own.rows * (byTime ? 1 : form.longest)};
    moveRanked(Batch::of(Matrices{first, own.rows * (byTime ? sequences() : 1)}, form.longest), own,
               ranked_ + sequences() * sizeof(int64_t), stores, padding);
  }

  void moveStates(Address data, const Matrix& own, bool stores) const {
    if (data != 0) {
      const Matrix first = packedMatrix(network_.type, data, own.rows, sequences());
      moveRanked(Batch::of(Matrices{first, first.size()}, network_.passes()), own, 0, stores, 0);
    }
  }

  Matrix fetchStates(Address data, int64_t width) {
    const Matrix states = temporary(width, network_.passes() * sequences());
    if (data == 0) {
      clearBatch(stream_, Batch::of(states));
    }
    moveStates(data, states, false);
    return states;
  }

  Stream stream_;
  const Recurrence& given_;
  const Network& network_;
  Type type_;
  Timetable timetable_;
  int64_t tokens_;
  std::list<Scratch> rooms_;
  Tape<Matrix> tape_;
  Matrix weights_;
  Address ranked_ = 0;
};

}  // namespace

Verdict RecurrentStep::suitsKernels(const Capabilities& /*device*/) const {
  const Type type = arithmeticOf(recurrence.network.type);
  return arithmeticOf(recurrence.inputs.type) == type &&
                 arithmeticOf(recurrence.outputs.type) == type
             ? Verdict::yes()
             : Verdict::no("its kernels lack this mixture of types");
}

void RecurrentStep::launchKernels(const Stream& stream) const {
  takeWith(UnrolledLaunches(stream, recurrence));
}

void DropoutSeeding::launchKernels(const Stream& stream) const {
  const std::array<uint64_t, 2> words{seed, 0};
  upload(stream, std::as_bytes(std::span(words)), state);
}

}  // namespace anywarp::math::dnn
