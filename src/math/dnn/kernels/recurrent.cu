// All of a recurrent network but its products. A thread takes one unit of one token, as a cell of
// size 1.
#include "math/dnn/kernels/recurrent_parameters.h"
#include "math/dnn/portable/split_mix.h"
#include "math/kernels/elements.cuh"

namespace anywarp::math::dnn {
namespace {

constexpr int kMostGates = 4;

template <typename T>
struct Unit {
  ANYWARP_LANES explicit Unit(const CellShape& shape)
      : shape(shape), rank(threadInGrid() / shape.size), at(threadInGrid() - rank * shape.size) {}

  ANYWARP_LANES T& in(uint64_t vectors) const { return storedAt<T>(vectors, threadInGrid()); }
  ANYWARP_LANES T& inOutput(uint64_t vectors) const {
    return storedAt<T>(vectors, rank * shape.outputSize + at);
  }
  ANYWARP_LANES T& inGate(uint64_t vectors, int gate) const {
    return storedAt<T>(vectors, (rank * shape.gates + gate) * shape.size + at);
  }
  ANYWARP_LANES T bias(uint64_t vector, int gate) const {
    return vector != 0 ? storedAt<T>(vector, gate * shape.size + at) : 0;
  }

  template <typename Visit>
  ANYWARP_LANES void forEachGate(const Visit& visit) const {
#pragma unroll
    for (int gate = 0; gate < kMostGates; ++gate) {
      if (gate < shape.gates) {
        visit(gate);
      }
    }
  }

  const CellShape& shape;
  int64_t rank;
  int64_t at;
};

template <typename T>
ANYWARP_LANES void cellStep(const CellStepParameters& given) {
  const Unit<T> unit(given.shape);
  if (unit.rank >= given.shape.count) {
    return;
  }
  T gates[kMostGates]{};
  T recurrent[kMostGates]{};
  unit.forEachGate([&](int gate) {
    gates[gate] = unit.inGate(given.gates, gate) + unit.bias(given.inputBias, gate);
    recurrent[gate] = unit.inGate(given.recurrent, gate) + unit.bias(given.recurrentBias, gate);
  });
  T previous = 0;
  if (unit.at < given.shape.outputSize) {
    previous = unit.inOutput(given.hidden);
    unit.inOutput(given.previous) = previous;
  }
  T memory = unit.in(given.memory);
  T carried = 0;
  T output;
  CellStep<T>{1, gates, recurrent, &previous, &memory, &carried, &output}.run(given.shape.cell);
  unit.forEachGate([&](int gate) { unit.inGate(given.gates, gate) = gates[gate]; });
  unit.in(given.memory) = memory;
  unit.in(given.carried) = carried;
  unit.in(given.results) = output;
  if (given.outputs.data != 0) {
    Typed<T>(given.outputs, 0)(unit.at, unit.rank) = output;
  }
}

template <typename T>
ANYWARP_LANES void cellGradient(const CellGradientParameters& given) {
  const Unit<T> unit(given.shape);
  if (unit.rank >= given.shape.count) {
    return;
  }
  const bool isGru = given.shape.cell == Cell::Gru;
  T gates[kMostGates]{};
  unit.forEachGate([&](int gate) { gates[gate] = unit.inGate(given.gates, gate); });
  const T previous = isGru ? unit.in(given.previous) : 0;
  const T carried = unit.in(given.carried);
  T dOutput = unit.in(given.dResults);
  if (given.dOutputs.data != 0) {
    dOutput += Typed<T>(given.dOutputs, 0)(unit.at, unit.rank);
  }
  T dMemory = unit.in(given.dMemory);
  T dGates[kMostGates]{};
  T dRecurrent[kMostGates]{};
  CellGradient<T>{1, gates, &previous, &carried, &dOutput, &dMemory, dGates, dRecurrent}.run(
      given.shape.cell);
  unit.forEachGate([&](int gate) {
    unit.inGate(given.dGates, gate) = dGates[gate];
    if (isGru) {
      unit.inGate(given.dRecurrent, gate) = dRecurrent[gate];
    }
  });
  unit.in(given.dResults) = dOutput;
  unit.in(given.dMemory) = dMemory;
}

template <typename T>
ANYWARP_LANES void rank(const RankingParameters& given) {
  forEachElement(given.shape, [&](int64_t member, int64_t row, int64_t rank) {
    const auto startOf = [&](int64_t it) {
      return given.starts != 0 ? storedAt<int64_t>(given.starts, it) : it * given.shape.columns;
    };
    const int64_t column = startOf(member) + rank;
    const bool exists = column < startOf(member + 1);
    const Elements stored = memberOf(given.stored, member);
    const int64_t sequence = storedAt<int64_t>(given.ranked, rank);
    const Typed<T> own(given.own, 0);
    if (given.stores) {
      store(stored, row, sequence, exists ? own(row, column) : valueOf<T>(given.padding));
    } else if (exists) {
      own(row, column) = load<T>(stored, row, sequence);
    }
  });
}

template <typename T>
ANYWARP_LANES void dropOut(const DropoutParameters& given) {
  if (const int64_t index = threadInGrid(); index < given.count) {
    T& kept = storedAt<T>(given.kept, index);
    if (given.state != 0) {
      const uint64_t* state = &storedAt<uint64_t>(given.state, 0);
      kept =
          uniformBits(state[0], state[1] + index) < given.threshold ? 0 : valueOf<T>(given.factor);
    }
    storedAt<T>(given.values, index) *= kept;
  }
}

ANYWARP_LANES void countDraws(const DropoutParameters& given) {
  storedAt<uint64_t>(given.state, 1) += given.count;
}

}  // namespace

ANYWARP_REAL_KERNELS(cellStep, CellStepParameters, kBlockThreads)
ANYWARP_REAL_KERNELS(cellGradient, CellGradientParameters, kBlockThreads)
ANYWARP_REAL_KERNELS(rank, RankingParameters, kBlockThreads)
ANYWARP_REAL_KERNELS(dropOut, DropoutParameters, kBlockThreads)
ANYWARP_KERNEL(anywarp_countDraws_i, DropoutParameters, 1, countDraws)

}  // namespace anywarp::math::dnn
