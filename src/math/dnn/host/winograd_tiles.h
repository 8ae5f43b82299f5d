// The transforms of F(2x2, 3x3), on eight channels at a time. Each acts on rows and then on
// columns. A *spectrum* is the 16 numbers that a tile or a filter becomes.
#pragma once

#include "math/host/octets.h"

namespace anywarp::math::dnn::winograd {

inline constexpr int64_t kPoints = 16;
inline constexpr int64_t kTaps = 9;

template <size_t kSide>
using Line = std::array<Octet, kSide>;
template <size_t kSide>
using Square = std::array<Line<kSide>, kSide>;

template <auto kTransform, size_t kFrom>
ANYWARP_INLINE inline auto onBothAxes(const Square<kFrom>& square) {
  constexpr size_t kTo = std::tuple_size_v<decltype(kTransform(square[0]))>;
  std::array<Line<kFrom>, kTo> columns;
#pragma unroll
  for (size_t row = 0; row < kFrom; ++row) {
    const Line<kTo> line = kTransform(square[row]);
#pragma unroll
    for (size_t column = 0; column < kTo; ++column) {
      columns[column][row] = line[column];
    }
  }
  Square<kTo> result;
#pragma unroll
  for (size_t column = 0; column < kTo; ++column) {
    const Line<kTo> line = kTransform(columns[column]);
#pragma unroll
    for (size_t row = 0; row < kTo; ++row) {
      result[row][column] = line[row];
    }
  }
  return result;
}

ANYWARP_INLINE inline Line<4> fromInputs(const Line<4>& d) {
  return {d[0] - d[2], d[1] + d[2], d[2] - d[1], d[1] - d[3]};
}

ANYWARP_INLINE inline Line<4> fromTaps(const Line<3>& g) {
  const Octet ends = g[0] + g[2];
  return {g[0], 0.5F * (ends + g[1]), 0.5F * (ends - g[1]), g[2]};
}

ANYWARP_INLINE inline Line<2> toOutputs(const Line<4>& m) {
  return {m[0] + m[1] + m[2], m[1] - m[2] - m[3]};
}

// The filter's gradient takes the transposes of those two.

ANYWARP_INLINE inline Line<4> fromOutputs(const Line<2>& y) {
  return {y[0], y[0] + y[1], y[0] - y[1], -y[1]};
}

ANYWARP_INLINE inline Line<3> toTaps(const Line<4>& m) {
  const Octet middle = 0.5F * (m[1] + m[2]);
  return {m[0] + middle, 0.5F * (m[1] - m[2]), middle + m[3]};
}

/// Spectra, with a plane for each point.
struct Spectra {
  /// One more line keeps the planes in different sets of the cache.
  static int64_t planeFor(int64_t floats) { return floats + kLineFloats; }

  float* planeAt(int64_t point) const { return data + point * plane; }

  ANYWARP_INLINE void store(int64_t place, const Square<4>& spectrum) const {
#pragma unroll
    for (int64_t point = 0; point < kPoints; ++point) {
      octetAt(planeAt(point) + place) = spectrum[point / 4][point % 4];
    }
  }

  ANYWARP_INLINE Square<4> load(int64_t place) const {
    Square<4> spectrum;
#pragma unroll
    for (int64_t point = 0; point < kPoints; ++point) {
      spectrum[point / 4][point % 4] = octetAt(planeAt(point) + place);
    }
    return spectrum;
  }

  float* data;
  int64_t plane;
};

/// Packed, with the channels last.
struct Images {
  float* data;
  int64_t height;
  int64_t width;
  int64_t channels;
};

/// The pixels of a square in an image, each null if it lies outside.
template <size_t kSide>
class Pixels {
 public:
  ANYWARP_INLINE Pixels(const Images& images, int64_t image, int64_t top, int64_t left) {
    for (int64_t row = top; auto& line : pixels_) {
      for (int64_t column = left; float*& pixel : line) {
        const bool inside = row >= 0 && row < images.height && column >= 0 && column < images.width;
        pixel = inside ? images.data + ((image * images.height + row) * images.width + column) *
                                           images.channels
                       : nullptr;
        ++column;
      }
      ++row;
    }
  }

  ANYWARP_INLINE Square<kSide> load(int64_t channel) const {
    Square<kSide> square;
#pragma unroll
    for (size_t index = 0; index < kSide * kSide; ++index) {
      const float* pixel = pixels_[index / kSide][index % kSide];
      square[index / kSide][index % kSide] = pixel != nullptr ? octetAt(pixel + channel) : Octet{};
    }
    return square;
  }

  ANYWARP_INLINE void store(int64_t channel, const Square<kSide>& square) const {
#pragma unroll
    for (size_t index = 0; index < kSide * kSide; ++index) {
      if (float* pixel = pixels_[index / kSide][index % kSide]) {
        octetAt(pixel + channel) = square[index / kSide][index % kSide];
      }
    }
  }

 private:
  std::array<std::array<float*, kSide>, kSide> pixels_;
};

/// Eight filters that lie `step` apart, turned half round if `flips`.
ANYWARP_INLINE inline Square<3> loadFilters(const float* first, int64_t step, bool flips) {
  const auto [t0, t1, t2, t3] = acrossRuns(first, step);
  const auto [t4, t5, t6, t7] = acrossRuns(first + 4, step);
  const Octet t8 = acrossRuns(first + 5, step)[3];
  if (flips) {
    return {{{t8, t7, t6}, {t5, t4, t3}, {t2, t1, t0}}};
  }
  return {{{t0, t1, t2}, {t3, t4, t5}, {t6, t7, t8}}};
}

}  // namespace anywarp::math::dnn::winograd
