// What the steps of training a recurrent network leave for the later ones.
#pragma once

#include <utility>

#include "math/dnn/network.h"

namespace anywarp::math::dnn {

/// Each of its parts has a vector for each token.
template <typename Part>
class Tape {
 public:
  struct Layer {
    Part input;
    Part kept;  // dropout's factors
  };
  struct Pass {
    Part gates, carried, previous, unprojected, dGates, dRecurrent, dProjected;
  };

  /// `place(start, width)` gives a part. One that is not needed has no width.
  Tape(const Network& network, int64_t tokens, bool trains, const auto& place) {
    const auto take = [&](int64_t width, bool wanted = true) {
      width = wanted ? width : 0;
      return place(std::exchange(size, size + tokens * width), width);
    };
    const int64_t sums = network.gates() * network.hiddenSize;
    for (int64_t layer = 0; layer < network.layers; ++layer) {
      const bool drops = trains && layer > 0 && network.dropout.chance > 0;
      layers.push_back({take(network.inputSizeOf(layer)), take(network.inputSizeOf(layer), drops)});
    }
    for (int64_t index = 0; index < network.passes(); ++index) {
      if (!trains && index > 0) {
        passes.push_back(passes.front());
        continue;
      }
      Pass& pass = passes.emplace_back(
          Pass{take(sums), take(network.hiddenSize), take(network.outputSize),
               take(network.hiddenSize, network.projects()), take(sums, trains)});
      pass.dRecurrent = network.cell == Cell::Gru ? take(sums, trains) : pass.dGates;
      pass.dProjected = take(network.outputSize, trains && network.projects());
    }
  }

  int64_t size = 0;
  std::vector<Layer> layers;
  std::vector<Pass> passes;
};

inline int64_t elementsOfTape(const Network& network, int64_t tokens, bool trains) {
  return Tape<int64_t>(network, tokens, trains, [](int64_t start, int64_t) { return start; }).size;
}

}  // namespace anywarp::math::dnn
