// The arithmetic of recurrent cells, for one token. A gate has `size` elements.
#pragma once

#include <algorithm>
#include <cstdint>

#include "math/dnn/portable/cell.h"
#include "math/dnn/portable/exponentials.h"

namespace anywarp::math::dnn {

template <typename T>
struct CellStep {
  ANYWARP_LANES void run(Cell cell) const {
    if (cell == Cell::Lstm) {
      lstm();
    } else if (cell == Cell::Gru) {
      gru();
    } else {
      for (int64_t at = 0; at < size; ++at) {
        const T sum = gates[at] + recurrent[at];
        output[at] = gates[at] = cell == Cell::Tanh ? hyperbolicTangent(sum) : std::max<T>(sum, 0);
      }
    }
  }

  ANYWARP_LANES void lstm() const {
    for (int64_t at = 0; at < 4 * size; ++at) {
      const T sum = gates[at] + recurrent[at];
      gates[at] = at >= 2 * size && at < 3 * size ? hyperbolicTangent(sum) : logistic(sum);
    }
    for (int64_t at = 0; at < size; ++at) {
      carried[at] = memory[at];
      memory[at] = gates[size + at] * memory[at] + gates[at] * gates[2 * size + at];
    }
    for (int64_t at = 0; at < size; ++at) {
      output[at] = gates[3 * size + at] * hyperbolicTangent(memory[at]);
    }
  }

  ANYWARP_LANES void gru() const {
    for (int64_t at = 0; at < 2 * size; ++at) {
      gates[at] = logistic(gates[at] + recurrent[at]);
    }
    for (int64_t at = 0; at < size; ++at) {
      carried[at] = recurrent[2 * size + at];
    }
    for (int64_t at = 0; at < size; ++at) {
      gates[2 * size + at] = hyperbolicTangent(gates[2 * size + at] + gates[at] * carried[at]);
    }
    for (int64_t at = 0; at < size; ++at) {
      output[at] = gates[2 * size + at] + gates[size + at] * (previous[at] - gates[2 * size + at]);
    }
  }

  int64_t size;
  T* gates;            // comes with the input's share of each sum, and is left with their values
  const T* recurrent;  // the previous output's share
  const T* previous;
  T* memory;   // LSTM's
  T* carried;  // for the gradient: LSTM's earlier memory, or what GRU's reset gate scales
  T* output;
};

template <typename T>
struct CellGradient {
  ANYWARP_LANES void run(Cell cell) const {
    if (cell == Cell::Gru) {
      gru();
    } else if (cell == Cell::Lstm) {
      lstm();
    } else {
      for (int64_t at = 0; at < size; ++at) {
        dGates[at] =
            dOutput[at] * (cell == Cell::Tanh ? 1 - gates[at] * gates[at] : T(gates[at] > 0));
      }
    }
  }

  ANYWARP_LANES void lstm() const {
    for (int64_t at = 0; at < size; ++at) {
      const T input = gates[at];
      const T forget = gates[size + at];
      const T candidate = gates[2 * size + at];
      const T output = gates[3 * size + at];
      const T shown = hyperbolicTangent(forget * carried[at] + input * candidate);
      const T dCell = dMemory[at] + dOutput[at] * output * (1 - shown * shown);
      dGates[at] = dCell * candidate * input * (1 - input);
      dGates[size + at] = dCell * carried[at] * forget * (1 - forget);
      dGates[2 * size + at] = dCell * input * (1 - candidate * candidate);
      dGates[3 * size + at] = dOutput[at] * shown * output * (1 - output);
      dMemory[at] = dCell * forget;
    }
  }

  ANYWARP_LANES void gru() const {
    for (int64_t at = 0; at < size; ++at) {
      const T reset = gates[at];
      const T update = gates[size + at];
      const T candidate = gates[2 * size + at];
      const T dCandidate = dOutput[at] * (1 - update) * (1 - candidate * candidate);
      dRecurrent[at] = dGates[at] = dCandidate * carried[at] * reset * (1 - reset);
      dRecurrent[size + at] = dGates[size + at] =
          dOutput[at] * (previous[at] - candidate) * update * (1 - update);
      dGates[2 * size + at] = dCandidate;
      dRecurrent[2 * size + at] = dCandidate * reset;
      dOutput[at] *= update;
    }
  }

  int64_t size;
  const T* gates;
  const T* previous;
  const T* carried;
  T* dOutput;  // GRU leaves here what passes straight to the previous output
  T* dMemory;
  T* dGates;      // by the input's share of each sum
  T* dRecurrent;  // by the other share, which differs only for GRU
};

}  // namespace anywarp::math::dnn
