// What a recurrent network is, and how its weights and its sequences lie in memory.
#pragma once

#include <vector>

#include "math/dnn/portable/cell.h"
#include "math/dnn/tensor.h"

namespace anywarp::math::dnn {

/// Offsets in elements. A matrix is by rows, with the rows of one gate after those of the other.
struct WeightPlaces {
  int64_t input;
  int64_t recurrent;
  int64_t projection;
  int64_t inputBias;
  int64_t recurrentBias;
  int64_t end;
};

struct Dropout {
  static constexpr int64_t kStateBytes = 16;

  double chance = 0;
  Address state = 0;  // the seed, and how many numbers have been drawn
  uint64_t seed = 0;  // as it was given
};

/// A pass is one direction of one layer. They are numbered with the direction innermost.
struct Network {
  using Cell = dnn::Cell;

  int64_t gates() const { return std::array{1, 1, 4, 3}.at(static_cast<size_t>(cell)); }
  int64_t passes() const { return layers * directions; }
  bool runsBackwards(int64_t pass) const { return pass % directions != 0; }
  bool projects() const { return outputSize != hiddenSize; }
  int64_t inputSizeOf(int64_t layer) const {
    return layer == 0 ? inputSize : directions * outputSize;
  }
  WeightPlaces placesOf(int64_t pass) const;
  int64_t weightCount() const { return placesOf(passes() - 1).end; }

  Cell cell;
  Type type;
  bool hasInputBias;
  bool hasRecurrentBias;
  int64_t directions;
  int64_t layers;
  int64_t inputSize;
  int64_t hiddenSize;
  int64_t outputSize;
  Dropout dropout;  // between layers
};

/// A pass's weights. Those that the network lacks have no vectors.
template <typename Part>
struct WeightParts {
  Part input, recurrent, projection, inputBias, recurrentBias;
};

/// `place(start, count, width)` gives a part of so many vectors.
auto weightPartsOf(const Network& network, int64_t pass, const auto& place) {
  const WeightPlaces at = network.placesOf(pass);
  const auto between = [&](int64_t begin, int64_t end, int64_t width) {
    return place(begin, (end - begin) / width, width);
  };
  const int64_t sums = network.gates() * network.hiddenSize;
  return WeightParts{
      between(at.input, at.recurrent, network.inputSizeOf(pass / network.directions)),
      between(at.recurrent, at.projection, network.outputSize),
      between(at.projection, at.inputBias, network.hiddenSize),
      between(at.inputBias, at.recurrentBias, sums), between(at.recurrentBias, at.end, sums)};
}

struct Sequences {
  enum class Layout { ByTime, PackedByTime, BySequence };

  int64_t count() const { return std::ssize(lengths); }
  int64_t tokens() const;
  /// With a row for each token, and for the padding if it is not packed.
  Tensor at(Address data) const;

  Type type;
  Layout layout;
  int64_t longest;
  int64_t vectorSize;
  std::vector<int> lengths;  // decreasing, if it is packed
  double padding = 0;
};

/// Tokens are numbered by time, and then by their sequence's rank: the longest is first. So those
/// of a step are neighbours, and belong to the first ranks.
struct Timetable {
  explicit Timetable(const Sequences& sequences);

  int64_t steps() const { return std::ssize(starts) - 1; }
  /// The first token and the count of them, so many steps from the start or from the end.
  std::pair<int64_t, int64_t> tokensAt(int64_t turn, bool backwards) const {
    const int64_t step = backwards ? steps() - 1 - turn : turn;
    return {starts[step], starts[step + 1] - starts[step]};
  }
  /// The row of each token in a tensor of these sequences.
  std::vector<int64_t> rowsIn(const Sequences& sequences) const;

  std::vector<int64_t> ranked;  // the sequence that has each rank
  std::vector<int64_t> starts;  // each step's first token, and the count of all
};

}  // namespace anywarp::math::dnn
