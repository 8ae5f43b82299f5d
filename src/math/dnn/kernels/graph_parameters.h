#pragma once

#include <array>

#include "math/dnn/portable/evaluator.h"
#include "math/kernels/parameters.h"

namespace anywarp::math::dnn {

inline constexpr int kMemberAxes = 6;

/// An integer for each member of a box: `bias`, plus a sum over the axes. With `data`, that sum is
/// an index, and what is stored there stands for it.
struct Lookup {
  /// Its term for the index i is (phase + i) / group times the stride.
  struct Step {
    uint32_t phase = 0;
    uint32_t group = 1;
    int64_t stride = 0;
  };

  int64_t bias = 0;
  uint64_t data = 0;
  Type type{};
  std::array<Step, kMemberAxes> steps{};
};

/// A matrix for each member of a box. Past its limits, each element is `outside`.
struct GraphPanel {
  enum Part { Start, RaggedStart, RowLimit, ColumnLimit, Parts };
  static constexpr int64_t kNoLimit = INT64_MAX / 2;

  uint64_t data = 0;
  Type type{};
  /// Of the rows and the columns. Along a side that `repeats`, the limit is that of the first.
  std::array<bool, 2> repeats{};
  std::array<int64_t, 2> steps{};
  int64_t raggedUnit = 0;
  uint64_t outside = 0;  // in the type of the arithmetic
  std::array<Lookup, Parts> lookups{};
};

/// A row of blocks takes a member. The first panel gets the results, within its limits.
template <int kPanels>
struct GraphTiles {
  static constexpr int kRowsInThread = 16;

  std::array<GraphPanel, kPanels> panels;
  std::array<uint32_t, kMemberAxes> members;
  int axes;   // those that count
  int width;  // threads along a row
  int64_t rows, columns;
};

/// The second panel is converted. Past the limits of the third, it gives zeros.
using GraphCopyParameters = GraphTiles<3>;

template <typename R>
struct GraphFunctionParameters {
  GraphTiles<4> tiles;
  Evaluator<R> evaluator;
};

/// The second panel has no memory, and only numbers the elements.
struct GraphNumberParameters {
  GraphTiles<2> tiles;
  bool draws;
  Lookup seed, offset;
  uint64_t threshold;  // see thresholdOf()
};

/// Each row of `from` is cut into pieces, and each piece gives an element of `to`.
template <typename R>
struct GraphFoldParameters {
  static constexpr int kMostInThread = 32;

  Elements from, to;
  Shape shape;
  int64_t pieces;
  int ways;  // threads that share a piece
  Function::Kind kind;
  Evaluator<R> evaluator;
};

}  // namespace anywarp::math::dnn
