#pragma once

#include "math/random/portable/turns.h"

namespace anywarp::math {

/// Few, as XORWOW has only 4,096 engines to spread over a card.
inline constexpr int kEnginesInBlock = 64;

/// One block's share of a pseudorandom generator's memory. With a place of its own, it needs no
/// other block.
template <typename Source>
struct EngineGroup {
  uint64_t sequence;  // the number of the one that it was seeded for
  TurnPlace present;  // of the draw that is under way
  TurnPlace following;
  std::array<Source, kEnginesInBlock> engines;
};

template <typename Source>
struct StartDrawParameters {
  uint64_t groups;
  uint64_t sequence;
  int64_t ways, count, turnSize;
  TurnPlace first;
  Source::Seeds seeds;
};

/// The kernels of floats draw the bits too.
template <typename T>
struct DrawParameters {
  uint64_t state;
  uint64_t output;
  int64_t ways, count;
  Reals<T> reals;
};

struct SobolPlace {
  uint64_t sequence;
  uint64_t present;
  uint64_t following;
};

struct StartSobolParameters {
  uint64_t place;
  uint64_t sequence;
  uint64_t first;
  int64_t points;
};

template <typename T>
struct SobolParameters {
  static constexpr int kPointsInThread = 16;

  DrawParameters<T> draw;  // its count is of points
  uint64_t dimensions;
  bool wide;
  bool storesWideBits;
};

/// Each word becomes `least`, plus the count of the thresholds that it reaches.
struct PoissonParameters {
  uint64_t words;
  int64_t count;
  uint64_t thresholds;
  uint32_t size;
  uint32_t least;
};

}  // namespace anywarp::math
