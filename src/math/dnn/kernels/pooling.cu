// A thread for each element of the result. A gradient is gathered from the windows that hold it.
#include <utility>

#include "math/dnn/kernels/blend.cuh"

namespace anywarp::math {
namespace {

/// An image and a channel, and then three coordinates.
struct Point {
  ANYWARP_LANES int64_t offsetIn(const PoolVolume& volume) const {
    int64_t offset = 0;
#pragma unroll
    for (int axis = 0; axis < 5; ++axis) {
      offset += at[axis] * volume.strides[axis];
    }
    return offset;
  }

  int at[5];
};

/// Neighbouring threads get neighbours in memory. False beyond the last.
ANYWARP_LANES bool findOwnPoint(const PoolVolume& volume, Point& point) {
  unsigned rest = threadInGrid();
  const auto take = [&](int size) {
    const int digit = rest % size;
    rest /= size;
    return digit;
  };
  const bool channelsLast = volume.strides[1] == 1;
  const int early = take(channelsLast ? volume.sizes[1] : 1);
#pragma unroll
  for (int axis = 4; axis >= 2; --axis) {
    point.at[axis] = take(volume.sizes[axis]);
  }
  point.at[1] = early + take(channelsLast ? 1 : volume.sizes[1]);
  point.at[0] = rest;
  return std::cmp_less(rest, volume.sizes[0]);
}

/// The points of a channel from `begin` to before `end`.
struct Box {
  template <typename Visit>
  ANYWARP_LANES void forEach(const Visit& visit) const {
    Point point = begin;
#pragma unroll 1
    for (point.at[2] = begin.at[2]; point.at[2] < end.at[2]; ++point.at[2]) {
#pragma unroll 1
      for (point.at[3] = begin.at[3]; point.at[3] < end.at[3]; ++point.at[3]) {
#pragma unroll 1
        for (point.at[4] = begin.at[4]; point.at[4] < end.at[4]; ++point.at[4]) {
          visit(point);
        }
      }
    }
  }

  Point begin;
  Point end;
};

template <typename R>
struct Window : Box {
  ANYWARP_LANES Window(const PoolParameters& given, const Point& place) : Box{place, place} {
#pragma unroll
    for (int axis = 2; axis < 5; ++axis) {
      const auto [size, stride, padding] = given.slides[axis - 2];
      const int start = place.at[axis] * stride - padding;
      begin.at[axis] = max(start, 0);
      end.at[axis] = min(start + size, given.x.sizes[axis]);
      divisor *= given.countsPadding ? size : end.at[axis] - begin.at[axis];
    }
  }

  /// Gives its offset too: that of the first, or of the last NaN.
  ANYWARP_LANES R maximum(const PoolParameters& given, int64_t& offset) const {
    R best = -INFINITY;
    offset = begin.offsetIn(given.x);
    forEach([&](const Point& point) {
      const R value = load<R>(given.x.elements, point.offsetIn(given.x));
      if (value > best || (given.propagatesNan && isnan(value))) {
        best = value;
        offset = point.offsetIn(given.x);
      }
    });
    return best;
  }

  R divisor = 1;
};

template <typename R>
ANYWARP_LANES void pool(const PoolParameters& given) {
  Point place;
  if (!findOwnPoint(given.y, place)) {
    return;
  }
  const Window<R> window(given, place);
  R result = 0;
  if (int64_t offset = 0; given.takesMaximum) {
    result = window.maximum(given, offset);
  } else {
    window.forEach(
        [&](const Point& point) { result += load<R>(given.x.elements, point.offsetIn(given.x)); });
    result /= window.divisor;
  }
  blend(given.result, 0, place.offsetIn(given.y), 0, result);
}

template <typename R>
ANYWARP_LANES void poolGradient(const PoolParameters& given) {
  Point own;
  if (!findOwnPoint(given.dx, own)) {
    return;
  }
  Box places{own, own};
#pragma unroll
  for (int axis = 2; axis < 5; ++axis) {
    const auto [size, stride, padding] = given.slides[axis - 2];
    const int padded = own.at[axis] + padding;
    places.begin.at[axis] = padded < size ? 0 : (padded - size) / stride + 1;
    places.end.at[axis] = min(padded / stride + 1, given.y.sizes[axis]);
  }
  R sum = 0;
  places.forEach([&](const Point& place) {
    const Window<R> window(given, place);
    const R gradient = load<R>(given.y.elements, place.offsetIn(given.y));
    if (int64_t offset = 0; given.takesMaximum) {
      window.maximum(given, offset);
      sum += offset == own.offsetIn(given.x) ? gradient : 0;
    } else {
      sum += gradient / window.divisor;
    }
  });
  blend(given.result, 0, own.offsetIn(given.dx), 0, sum);
}

}  // namespace

ANYWARP_REAL_KERNELS(pool, PoolParameters, kBlockThreads)
ANYWARP_REAL_KERNELS(poolGradient, PoolParameters, kBlockThreads)

}  // namespace anywarp::math
