#pragma once

#include "math/blas/kernels/parameters.h"

namespace anywarp::math {

/// For svd, the matrix is tall.
struct SmallProblemParameters {
  static constexpr int kThreads = 32;
  /// The longest side that a block takes, which has a thread for each row.
  static constexpr int kLongestSideInBlock = 128;

  Elements a, values, u, v, info;
  int64_t count;
  int rows, columns, uColumns;
  int failureCode;
  /// For a block: how many values and columns of V are wanted, and room for the matrix, U and V.
  int valueCount, vColumns;
  Elements room;
};

/// What a block of a panel tells the others after a step.
template <typename T, typename R>
struct PanelNote {
  T row[kLeafOrder];   // NOLINT(modernize-avoid-c-arrays): of sums, or the pivot's
  T head[kLeafOrder];  // NOLINT(modernize-avoid-c-arrays): the row of the diagonal
  R largest;
  int place;
};

/// A factorization of at most kLeafOrder columns, in steps. Blocks share out the rows. If there are
/// several, each step is a launch.
struct PanelParameters {
  Elements a, results, info;  // the results are pivots, or the reflectors' factors
  uint64_t notes;             // two for each block and member, for even and odd columns
  int64_t count;
  int rows, columns, rowsOfBlock;
  int firstStep, endStep;
  int origin;  // the index of its first row and column in the whole matrix
};

struct ExchangeParameters {
  Elements a, pivots;
  Shape shape;
  int64_t first, end;
  bool backwards;
};

struct BlockFactorParameters {
  Elements products, tau, t;
  int64_t count;
  int order;
};

/// See scaling.h.
struct ScalingParameters {
  Elements from, to, exponents, values, info;
  Shape shape;
  int failureCode;
  bool scales;
};

struct PencilParameters {
  /// The integers at `codes`, each of which is 0 unless its step has failed.
  static constexpr int kNotFinite = 0;
  static constexpr int kOfCholesky = 1;
  static constexpr int kOfEigh = 2;
  static constexpr int kCodes = 3;

  Elements from, to, info;
  Shape shape;
  uint64_t codes;
  int order;
};

/// The band's width, and so the length of the reflectors that chase its bulges.
inline constexpr int kBandWidth = kLeafOrder;

struct ChaseParameters {
  /// Of the storage: the band, a bulge below it and one above.
  static constexpr int kDiagonals = 3 * kBandWidth;

  Elements matrix, band, left, right, progress;
  int64_t count;
  int order;
  bool hermitian;
};

/// A diamond is the product of the reflectors that kBandWidth sweeps have at one step.
struct DiamondParameters {
  static constexpr int kSide = 2 * kBandWidth;

  Elements reflectors, diamonds;  // transposed, side by side
  int64_t count;
  int order;
  int firstGroup, firstPlace;  // each next diamond is one group and two places on
};

/// Its sizes count words of 32 bits. A member without an address is left out.
struct PackingParameters {
  static constexpr int kMostMembers = 256;

  uint64_t packed;
  int64_t leading;
  int packedLeading;
  int rows;
  int columns;
  bool unpacks;
  uint64_t members[kMostMembers];  // NOLINT(modernize-avoid-c-arrays)
};

struct MergeParameters {
  static constexpr int kThreads = 64;

  Elements diagonal, beside;
  Elements v, u;                    // each row has the columns of its own segment
  Elements mixtureOfV, mixtureOfU;  // the same, for the merged segments, in terms of those
  Elements values;
  uint64_t slots;
  int64_t count;
  int order;
  int half;  // the size of the segments that are merged in pairs
  bool singular;
};

struct SortParameters {
  Elements from, to;
  uint64_t slots;
  Shape shape;
  int64_t wanted;
};

}  // namespace anywarp::math
