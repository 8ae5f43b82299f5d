#pragma once

#include "math/dnn/portable/cells.h"
#include "math/kernels/parameters.h"

namespace anywarp::math::dnn {

/// For the tokens of one step. The addresses are those of the first, and are named as in cells.h.
struct CellShape {
  Cell cell;
  int gates;
  int64_t size, outputSize, count;
};

struct CellStepParameters {
  CellShape shape;
  uint64_t gates, recurrent, inputBias, recurrentBias;
  uint64_t hidden, memory, carried, previous, results;
  Elements outputs;  // they get the results too, unless they are absent
};

struct CellGradientParameters {
  CellShape shape;
  uint64_t gates, previous, carried, dResults, dMemory, dGates, dRecurrent;
  Elements dOutputs;  // they are added to those of the results, unless they are absent
};

/// Between the program's tensor and our own matrix, which has a column for each token or state.
/// The tensor has a member for each step or pass, and a column for each sequence.
struct RankingParameters {
  Elements stored, own;
  Shape shape;
  uint64_t ranked;
  uint64_t starts;  // none if each member has all the ranks
  bool stores;
  Factor padding;
};

struct DropoutParameters {
  uint64_t values, kept;
  int64_t count;
  uint64_t state;  // none if the factors are known
  uint64_t threshold;
  Factor factor;
};

}  // namespace anywarp::math::dnn
