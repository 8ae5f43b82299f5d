#pragma once

#include "math/blas/kernels/parameters.h"

namespace anywarp::math {

// NOLINTBEGIN(modernize-avoid-c-arrays)

/// A tensor that gets alpha result + beta itself.
struct Blend {
  Elements elements;
  Factor alpha, beta;
};

struct NormParameters {
  enum class Stage : uint8_t { Mean, Variance, Gradient };

  Elements x, dy, scale, bias, variance;
  Elements mean, inverse, shift, tilt;  // which the stages' sums give, or the program
  Shape shape;
  Factor epsilon;
  /// Of a stage: the running mean, the running variance or the scale's gradient; and the mean, the
  /// inverse deviation or the bias's gradient.
  Blend reported, saved;
  Blend result;
  uint64_t pieces;
  int pieceCount;
  int ways;  // threads of a block that share a channel
  Stage stage;
};

struct SoftmaxParameters {
  Elements values, gradients;
  Blend result;
  Shape shape;
  int ways;
  bool logarithmic;
};

struct PoolVolume {
  Elements elements;
  int64_t strides[5];
  int sizes[5];
};

struct PoolParameters {
  struct Slide {
    int size, stride, padding;
  };

  PoolVolume x, y, dx;  // for a gradient, y is one too
  Blend result;
  Slide slides[3];
  bool takesMaximum, countsPadding, propagatesNan;
};

/// For the rows and the columns of each of a product's three Gathers.
struct TableParameters {
  /// An index has four digits, the innermost last.
  struct Table {
    GatherEntry first;
    GatherEntry steps[4];
    int sizes[4];
    int64_t size;
    uint64_t address;
  };

  Table tables[6];
};

struct UnfoldParameters {
  struct Axis {
    int64_t stride;
    int size, places, taps, step, dilation, padding;
  };

  Elements volume;
  uint64_t matrix;
  Axis axes[5];
  Factor alpha, beta;
};

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace anywarp::math
