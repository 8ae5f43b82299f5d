#pragma once

#include <span>

#include "math/operands.h"

namespace anywarp::math::dnn {

inline constexpr int kMostAxes = 8;

struct Axis {
  int64_t size = 1;
  int64_t stride = 1;  // in elements; it may be zero or negative
};

/// The axes of an image are the batch, the channels, and then space. It is absent without `data`.
struct Tensor {
  /// The last axis is the innermost.
  static Tensor packed(Type type, Address data, std::span<const int64_t> sizes);
  static Tensor packed(Type type, Address data, std::initializer_list<int64_t> sizes) {
    return packed(type, data, std::span(sizes));
  }

  int64_t size(int axis) const { return axes.at(axis).size; }
  /// Of the axes from `first` on.
  int64_t elements(int first = 0) const;
  /// The offsets of its lowest element, and of the one after its highest.
  std::pair<int64_t, int64_t> span() const;
  bool isPacked() const;
  bool hasSizesOf(const Tensor& other) const;

  /// Of the same sizes.
  Tensor packedAt(Type type, Address data) const;
  /// Repeats its axes of size 1. Throws if the others differ.
  Tensor broadcastTo(const Tensor& other) const;
  /// With three axes of space, of which the added ones come first.
  Tensor asVolume() const;
  Tensor withChannelsLast() const;
  Tensor slice(int axis, int64_t first, int64_t count) const;
  Tensor reversed(int axis) const;

  Type type{};
  Address data = 0;
  int rank = 0;
  std::array<Axis, kMostAxes> axes{};
};

/// A tensor that gets alpha result + beta itself. It is not read if beta is zero.
struct Output {
  bool overwrites() const { return alpha == 1 && beta == 0; }

  Tensor tensor;
  double alpha = 1;
  double beta = 0;
};

/// How a filter or a pool slides along one axis of space.
struct Slide {
  /// How many places a window of so many taps has in `size` elements.
  int64_t places(int64_t size, int64_t taps) const {
    const int64_t room = before + size + after - dilation * (taps - 1) - 1;
    return room < 0 ? 0 : room / stride + 1;
  }

  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;  // padding
  int64_t after = 0;
};

/// For a volume's three axes.
using Slides = std::array<Slide, 3>;

void expectSameSizes(const Tensor& first, const Tensor& second);

}  // namespace anywarp::math::dnn
