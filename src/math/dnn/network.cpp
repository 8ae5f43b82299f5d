#include "math/dnn/network.h"

#include <numeric>

namespace anywarp::math::dnn {

WeightPlaces Network::placesOf(int64_t pass) const {
  const int64_t rows = gates() * hiddenSize;
  WeightPlaces places{};
  for (int64_t index = 0; index <= pass; ++index) {
    places.input = places.end;
    places.recurrent = places.input + rows * inputSizeOf(index / directions);
    places.projection = places.recurrent + rows * outputSize;
    places.inputBias = places.projection + (projects() ? outputSize * hiddenSize : 0);
    places.recurrentBias = places.inputBias + (hasInputBias ? rows : 0);
    places.end = places.recurrentBias + (hasRecurrentBias ? rows : 0);
  }
  return places;
}

int64_t Sequences::tokens() const {
  return std::accumulate(lengths.begin(), lengths.end(), int64_t{});
}

Tensor Sequences::at(Address data) const {
  const int64_t rows = layout == Layout::PackedByTime ? tokens() : longest * count();
  return Tensor::packed(type, data, {rows, vectorSize});
}

Timetable::Timetable(const Sequences& sequences) : ranked(sequences.count()), starts{0} {
  const auto lengthOf = [&](int64_t sequence) { return sequences.lengths[sequence]; };
  std::iota(ranked.begin(), ranked.end(), 0);
  std::ranges::stable_sort(ranked, std::greater(), lengthOf);
  for (int step = 0; step < lengthOf(ranked.front()); ++step) {
    const auto ended = std::ranges::lower_bound(ranked, step, std::greater(), lengthOf);
    starts.push_back(starts.back() + (ended - ranked.begin()));
  }
}

std::vector<int64_t> Timetable::rowsIn(const Sequences& sequences) const {
  std::vector<int64_t> rows(starts.back());
  for (int64_t step = 0; step < steps(); ++step) {
    for (int64_t token = starts[step]; token < starts[step + 1]; ++token) {
      const int64_t sequence = ranked[token - starts[step]];
      const std::array byLayout{step * sequences.count() + sequence, token,
                                sequence * sequences.longest + step};
      rows[token] = byLayout.at(static_cast<size_t>(sequences.layout));
    }
  }
  return rows;
}

}  // namespace anywarp::math::dnn
