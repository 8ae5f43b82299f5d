// What the host passes to the portable kernels. Each kernel takes one of these, and is built for
// each type of arithmetic. Elements have their type at run time, so that one kernel serves all
// forms.
#pragma once

#include <cstdint>

#include "math/element_type.h"

namespace anywarp::math::portable {

inline constexpr int kBlockThreads = 256;

/// A batch of matrices or vectors. It is absent if it has no address.
struct Elements {
  uint64_t data = 0;
  int64_t rowStep = 0;
  int64_t columnStep = 0;
  int64_t stride = 0;
  int64_t start = 0;  // elements from the address to the first one
  Type type{};
  bool listed = false;
  bool conjugated = false;
};

/// It is read from `place`, unless that is absent.
struct Factor {
  Elements place;
  uint64_t known[2]{};  // NOLINT(modernize-avoid-c-arrays): in the type of the arithmetic
};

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

struct ProductParameters {
  enum class Activation : uint8_t { None, Relu, Gelu, ReluGradient, GeluGradient };
  static constexpr int kTileRows = 128;
  static constexpr int kTileColumns = 64;

  Elements a, b, c, d, rowAlphas, rowBetas, bias, auxiliary;
  Factor alpha, beta;
  int64_t rows, columns, depth, count;
  Activation activation;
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
  enum class Kind : uint8_t { Copy, Swap, Scale, Axpy, Rotate, RotateModified };

  Kind kind;
  bool realFactor;
  int64_t size;
  Elements x, y;
  Factor factors[5];  // NOLINT(modernize-avoid-c-arrays)
};

/// A first launch leaves a partial result for each block, and a second one merges them.
struct ReduceParameters {
  enum class Kind : uint8_t { Dot, Norm, Magnitudes, Largest, Smallest };
  static constexpr int kPartialBytes = 24;

  Kind kind;
  int64_t size;
  Elements x, y, result;
  uint64_t partials;
  int merged;  // how many of them this launch reads
};

struct SparseProductParameters {
  enum class Layout : uint8_t { ByRows, ByColumns, Coordinates };

  Layout layout;
  int ways;  // threads that share a line
  int64_t lines, entries, base, rows, columns;
  Elements starts, indices, values, x, y;
  Factor alpha, beta;
};

struct UnfoldParameters {
  struct Axis {
    int64_t stride;
    int size, places, taps, step, dilation, padding;
  };

  Elements volume;
  uint64_t matrix;
  Axis axes[5];  // NOLINT(modernize-avoid-c-arrays)
  Factor alpha, beta;
};

/// For svd, the matrix is tall.
struct SmallProblemParameters {
  static constexpr int kThreads = 32;

  Elements a, values, u, v, info;
  int64_t count;
  int rows, columns, uColumns;
  int failureCode;
};

}  // namespace anywarp::math::portable
