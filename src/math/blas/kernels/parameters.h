#pragma once

#include "math/blas/kinds.h"
#include "math/blas/scaling.h"
#include "math/kernels/parameters.h"

namespace anywarp::math {

/// A matrix of which only a band is stored. A triangle is one too.
struct Band {
  enum class Packing : uint8_t { None, ByGrowingColumns, ByShrinkingColumns };

  Elements elements;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t below = 0;
  int64_t above = 0;
  Packing packing = Packing::None;
  bool packedTransposed = false;
  bool mirrored = false;  // the other side of the diagonal is this one's transpose
  bool hermitian = false;
  bool unitDiagonal = false;
};

enum class ProductPart : uint8_t { Whole, Lower, Upper };

/// Several products for each member of a batch. Steps are in elements.
struct ProductPieces {
  int64_t count = 1;
  int64_t aStep = 0;
  int64_t bStep = 0;
  int64_t dStep = 0;
  int64_t depthStep = 0;  // if they are parts of one long sum
};

/// Coordinates are packed, so that one sum adds all three.
struct alignas(16) GatherEntry {
  int64_t offset = 0;
  uint64_t coordinates = 0;
};

/// A matrix whose element is at the sum of two entries: of its row, and of its column. It is zero
/// if a coordinate of that sum is negative or past its limit. Its Elements have no steps.
struct Gather {
  static constexpr int kBits = 21;
  static constexpr int64_t kMostCoordinate = int64_t{1} << (kBits - 2);

  static constexpr uint64_t packed(int axis, int64_t coordinate) {
    return static_cast<uint64_t>(coordinate) << (axis * kBits);
  }

  uint64_t rows = 0;  // the tables, or nothing for a plain matrix
  uint64_t columns = 0;
  uint64_t limits = 0;
  bool downwards = false;  // rows lie closer together than columns
  bool isCertain = false;  // a kernel that sets this is compiled without the test for tables

  constexpr bool hasTables() const { return isCertain || rows != 0; }
};

struct ProductGathers {
  Gather a, b, d;
};

/// `b` is transposed.
struct ProductParameters {
  static constexpr int kTileRows = 128;
  static constexpr int kTileColumns = 64;

  Elements a, b, c, d, rowAlphas, rowBetas, bias, auxiliary;
  Factor alpha, beta;
  int64_t rows, columns, depth, wholeDepth, count;
  ProductPieces pieces;
  ProductGathers gathers;
  EpilogueActivation activation;
  ProductPart part;
  bool realDiagonal;
};

struct CoreProduct {
  static constexpr int kThreads = 128;
  static constexpr int kChunkBytes = 16;
  static constexpr int kPanelBytes = 64;
};

/// Of 8-bit floats. The columns of `to` are aligned, and have room for whole quads of rows.
struct WidenParameters {
  static constexpr int kRows = 4;  // of a thread

  Elements from, to;
  Shape shape;
  Factor alpha;
  FactorScales scales;  // only those that change along a sum count
  bool rowsAreInner;
};

/// The shape has any padding of D's scales too.
struct FinishScaledParameters {
  ProductParameters product;
  Elements sums;
  Shape shape;
  Scaling scaling;
};

/// Where a recursion by halves ends.
inline constexpr int kLeafOrder = 32;

struct SubstituteParameters {
  Elements a, b;
  Shape shape;
  bool unitDiagonal;
};

/// A mirror takes the element from across the diagonal.
enum class Fill : uint8_t { Keep, Zero, One, Copy, RealPart, Mirror, MirrorConjugate };

struct Arrangement {
  Fill below, diagonal, above;

  /// This is for a stored lower triangle, and the result for whichever is stored.
  constexpr Arrangement forStored(bool lower) const {
    return lower ? *this : Arrangement{above, diagonal, below};
  }
};

struct ArrangeParameters {
  Elements from, to;
  Shape shape;
  Arrangement parts;
};

struct AddParameters {
  Elements a, b, c;
  Shape shape;
  Factor alpha, beta;
};

/// y = alpha A x + beta y. An absent x is all ones.
struct MatrixVectorParameters {
  Band a;
  Elements x, y;
  Factor alpha, beta;
  int64_t count;
  int ways;  // threads that share a row
};

/// A += alpha x y', and with two terms the same for y x'.
struct UpdateParameters {
  Band a;
  Elements x, y;
  Factor alpha;
  bool conjugates;
  bool twoTerms;
};

struct SolveParameters {
  Band a;
  Elements x;
};

struct CombineParameters {
  CombinationKind kind;
  bool realFactor;
  int64_t size;
  Elements x, y;
  Factor factors[5];  // NOLINT(modernize-avoid-c-arrays)
};

/// A first launch leaves a partial result for each block, and a second one merges them.
struct ReduceParameters {
  static constexpr int kPartialBytes = 24;

  ReductionKind kind;
  int64_t size;
  Elements x, y, result;
  uint64_t partials;
  int merged;  // how many of them this launch reads
};

}  // namespace anywarp::math
