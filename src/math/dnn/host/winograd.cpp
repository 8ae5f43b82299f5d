// Each point of the spectra is a product of matrices over the channels, or for the filter's
// gradient over the tiles. The transforms write the panels and strips that its inner loop reads.
#include "math/dnn/host/winograd.h"

#include <atomic>
#include <bit>
#include <cmath>
#include <span>

#include "math/blas/host/strip_sums.h"
#include "math/dnn/host/arrays.h"
#include "math/dnn/host/winograd_tiles.h"

namespace anywarp::math::dnn {
namespace winograd {
namespace {

/// With fewer, the transforms cost more than they save.
constexpr int64_t kFewestChannels = 32;
constexpr int64_t kFewestTiles = 12;
/// Filters are transformed anew for each chunk of so many tiles.
constexpr int64_t kChunkTiles = 24 * kStripColumns;
constexpr int64_t kPanelDepth = 128;

/// Cuts the outputs into tiles of 2 by 2.
class Tiles {
 public:
  Tiles(const Images& inputs, const Images& outputs, int64_t batch, int64_t above, int64_t left)
      : inputs(inputs),
        outputs(outputs),
        across_(piecesOf(outputs.width, 2)),
        inImage_(across_ * piecesOf(outputs.height, 2)),
        count_(batch * inImage_),
        above_(above),
        left_(left) {}

  int64_t count() const { return count_; }

  ANYWARP_INLINE Pixels<4> inputsOf(int64_t tile) const {
    return {inputs, tile / inImage_, tile % inImage_ / across_ * 2 - above_,
            tile % across_ * 2 - left_};
  }
  ANYWARP_INLINE Pixels<2> outputsOf(int64_t tile) const {
    return {outputs, tile / inImage_, tile % inImage_ / across_ * 2, tile % across_ * 2};
  }

  Images inputs;
  Images outputs;

 private:
  int64_t across_;
  int64_t inImage_;
  int64_t count_;
  int64_t above_;  // padding
  int64_t left_;
};

Spectra allocateSpectra(Host& host, int64_t floats) {
  const int64_t plane = Spectra::planeFor(floats);
  return {Arrays<float>(host).temporary(kPoints * plane), plane};
}

/// Some tiles, and the spectra of their inputs: in each plane, the channels of one tile after
/// another's. Zeros follow, so that strips are whole either way.
struct Chunk {
  Chunk(Host& host, const Tiles& tiles, int64_t first, int64_t most)
      : first(first),
        count(std::min(most, tiles.count() - first)),
        strips(piecesOf(count, kStripColumns)),
        step(tiles.inputs.channels + kLineFloats),
        inputs(allocateSpectra(host, (strips + 1) * kStripColumns * step)) {
    host.forEach(strips, [&](Host& /*task*/, int64_t strip) {
      withAvx2([&]() ANYWARP_INLINE {
        for (int64_t tile = strip * kStripColumns; tile < (strip + 1) * kStripColumns; ++tile) {
          transform(tiles, tile);
        }
      });
    });
  }

  ANYWARP_INLINE void transform(const Tiles& tiles, int64_t tile) const {
    const Spectra spectra{inputs.data + tile * step, inputs.plane};
    const int64_t channels = tile < count ? tiles.inputs.channels : 0;
    const Pixels<4> pixels = tiles.inputsOf(first + std::min(tile, count - 1));
    for (int64_t channel = 0; channel < channels; channel += kOctet) {
      spectra.store(channel, onBothAxes<fromInputs>(pixels.load(channel)));
    }
    for (int64_t channel = channels; channel <= tiles.inputs.channels; channel += kOctet) {
      spectra.store(channel, {});
    }
  }

  int64_t first;
  int64_t count;
  int64_t strips;
  int64_t step;  // from a tile to the next
  Spectra inputs;
};

/// Where the filter from an input's channel to an output's lies.
struct Filters {
  float* at(int64_t output, int64_t input) const {
    return data + output * outputStep + input * inputStep;
  }

  float* data;
  int64_t outputStep;
  int64_t inputStep;
  bool flips = false;
};

/// Adds a panel's product with a strip to the sums at `place`, or starts them.
ANYWARP_INLINE inline void addStrip(float* place, bool starts, const float* panel,
                                    const Strip& strip, int64_t depth, const auto& meanwhile) {
  StripSums sums{};
#pragma unroll
  for (int64_t index = 0; index < 2 * kStripColumns; ++index) {
    sums[index] = starts ? Octet{} : octetAt(place + index * kOctet);
  }
  addProducts(sums, panel, strip, depth, meanwhile);
#pragma unroll
  for (int64_t index = 0; index < 2 * kStripColumns; ++index) {
    octetAt(place + index * kOctet) = sums[index];
  }
}

/// Sixteen channels of a chunk's outputs, from `top` on.
class OutputPanel {
 public:
  OutputPanel(Host& host, const Tiles& tiles, const Chunk& chunk, const Filters& filters,
              int64_t top)
      : tiles_(tiles),
        chunk_(chunk),
        filters_(filters),
        top_(top),
        panels_(allocateSpectra(host, kPanelDepth * kPanelRows)),
        sums_(allocateSpectra(host, chunk.strips * kStripColumns * kPanelRows)) {}

  void compute() const {
    const int64_t channels = tiles_.inputs.channels;
    const int64_t most = evenPiece(channels, kPanelDepth, kOctet);
    for (int64_t first = 0; first < channels; first += most) {
      const int64_t depth = std::min(most, channels - first);
      const int64_t next = std::min(most, channels - first - depth);
      withAvx2([&]() ANYWARP_INLINE { transformFilters(first, depth); });
      withAvx2([&]() ANYWARP_INLINE { multiply(first, depth, prefetcherOf(first + depth, next)); });
    }
    withAvx2([&]() ANYWARP_INLINE { storeOutputs(); });
  }

 private:
  Prefetcher prefetcherOf(int64_t first, int64_t depth) const {
    if (depth == 0) {
      return {};
    }
    const float* start = filters_.at(top_, first);
    return filters_.inputStep == kTaps
               ? Prefetcher(start, depth * kTaps, kPanelRows, filters_.outputStep)
               : Prefetcher(start, kPanelRows * kTaps, depth, filters_.inputStep);
  }

  ANYWARP_INLINE void transformFilters(int64_t first, int64_t depth) const {
    const Spectra panels = panels_;
    const Filters filters = filters_;
    for (int64_t place = 0; place < depth * kPanelRows; place += kOctet) {
      const float* taps = filters.at(top_ + place % kPanelRows, first + place / kPanelRows);
      panels.store(place,
                   onBothAxes<fromTaps>(loadFilters(taps, filters.outputStep, filters.flips)));
    }
  }

  ANYWARP_INLINE void multiply(int64_t first, int64_t depth, Prefetcher nextFilters) const {
    const int64_t step = chunk_.step;
    for (int64_t point = 0; point < kPoints; ++point) {
      for (int64_t left = 0; left < chunk_.count; left += kStripColumns) {
        const float* strip = chunk_.inputs.planeAt(point) + left * step + first;
        addStrip(sums_.planeAt(point) + left * kPanelRows, first == 0, panels_.planeAt(point),
                 {strip, 1, step}, depth, [&](int64_t row) ANYWARP_INLINE {
                   nextFilters.step();
                   // Three of the next strip's columns now, and the others in the next round.
                   const float* ahead = strip + (kStripColumns + row / kOctet % 2 * 3) * step + row;
                   for (int64_t column = 0; column < 3; ++column) {
                     __builtin_prefetch(ahead + column * step);
                   }
                 });
      }
    }
  }

  ANYWARP_INLINE void storeOutputs() const {
    const Spectra sums = sums_;
    for (int64_t tile = 0; tile < chunk_.count; ++tile) {
      const Pixels<2> pixels = tiles_.outputsOf(chunk_.first + tile);
      for (int64_t half = 0; half < kPanelRows; half += kOctet) {
        pixels.store(top_ + half, onBothAxes<toOutputs>(sums.load(tile * kPanelRows + half)));
      }
    }
  }

  const Tiles& tiles_;
  const Chunk& chunk_;
  const Filters& filters_;
  int64_t top_;
  Spectra panels_;  // of the filters, for some of the inputs' channels
  Spectra sums_;
};

/// Threads share the chunks, or else the panels of each chunk. No sum depends on which.
void correlate(Host& host, const Tiles& tiles, const Filters& filters) {
  const int64_t panels = tiles.outputs.channels / kPanelRows;
  const int64_t fewest = piecesOf(tiles.count(), kChunkTiles);
  const int64_t even = piecesOf(fewest, host.threads()) * host.threads();
  const bool sharesChunks =
      fewest >= host.threads() || panels < std::min(even, tiles.count() / kFewestTiles);
  const int64_t most = evenPiece(
      tiles.count(), piecesOf(tiles.count(), sharesChunks ? even : fewest), kStripColumns);
  const int64_t chunks = piecesOf(tiles.count(), most);
  host.forEach(sharesChunks ? chunks : 1, [&](Host& outer, int64_t first) {
    for (int64_t index = first; index < (sharesChunks ? first + 1 : chunks); ++index) {
      Host own = outer.withOwnTemporaries();
      const Chunk chunk(own, tiles, index * most, most);
      own.forEach(panels, [&](Host& task, int64_t panel) {
        OutputPanel(task, tiles, chunk, filters, panel * kPanelRows).compute();
      });
    }
  });
}

/// A chunk's share of the gradients of the filters to sixteen channels, from `top` on.
class GradientPanel {
 public:
  static constexpr int64_t kMostColumns = 8 * kStripColumns;

  GradientPanel(Host& host, const Tiles& tiles, const Chunk& chunk, const Filters& filters,
                int64_t top)
      : tiles_(tiles),
        chunk_(chunk),
        filters_(filters),
        top_(top),
        panels_(allocateSpectra(host, chunk.count * kPanelRows)),
        sums_(allocateSpectra(host, kMostColumns * kPanelRows)),
        taps_(Arrays<float>(host).temporary(kMostColumns * kTaps * kPanelRows)) {}

  /// Adds it to the filters, unless it `starts` them.
  void compute(bool starts) const {
    withAvx2([&]() ANYWARP_INLINE { transformOutputs(); });
    for (int64_t first = 0; first < tiles_.inputs.channels; first += kMostColumns) {
      const int64_t columns = std::min(kMostColumns, tiles_.inputs.channels - first);
      withAvx2([&]() ANYWARP_INLINE { multiply(first, columns); });
      withAvx2([&]() ANYWARP_INLINE { addTaps(first, columns, starts); });
    }
  }

 private:
  ANYWARP_INLINE void transformOutputs() const {
    const Spectra panels = panels_;
    for (int64_t tile = 0; tile < chunk_.count; ++tile) {
      const Pixels<2> pixels = tiles_.outputsOf(chunk_.first + tile);
      for (int64_t half = 0; half < kPanelRows; half += kOctet) {
        panels.store(tile * kPanelRows + half, onBothAxes<fromOutputs>(pixels.load(top_ + half)));
      }
    }
  }

  ANYWARP_INLINE void multiply(int64_t first, int64_t columns) const {
    Prefetcher taps(filters_.at(top_, first), columns * kTaps, kPanelRows, filters_.outputStep);
    for (int64_t point = 0; point < kPoints; ++point) {
      for (int64_t left = 0; left < columns; left += kStripColumns) {
        addStrip(sums_.planeAt(point) + left * kPanelRows, true, panels_.planeAt(point),
                 {chunk_.inputs.planeAt(point) + first + left, chunk_.step, 1}, chunk_.count,
                 [&](int64_t /*row*/) ANYWARP_INLINE { taps.step(); });
      }
    }
  }

  ANYWARP_INLINE void addTaps(int64_t first, int64_t columns, bool starts) const {
    const Spectra sums = sums_;
    float* const taps = taps_;
    for (int64_t place = 0; place < columns * kPanelRows; place += kOctet) {
      const Square<3> filter = onBothAxes<toTaps>(sums.load(place));
#pragma unroll
      for (int64_t tap = 0; tap < kTaps; ++tap) {
        octetAt(taps + (place / kPanelRows * kTaps + tap) * kPanelRows + place % kPanelRows) =
            filter[tap / 3][tap % 3];
      }
    }
    const Filters filters = filters_;
    for (int64_t row = 0; row < kPanelRows; row += 4) {
      for (int64_t place = 0; place < columns * kTaps; place += kOctet) {
        float* to = filters.at(top_ + row, first) + place;
        for (const Octet& run : acrossRuns(taps + place * kPanelRows + row, kPanelRows)) {
          octetAt(to) = starts ? run : octetAt(to) + run;
          to += filters.outputStep;
        }
      }
    }
  }

  const Tiles& tiles_;
  const Chunk& chunk_;
  const Filters& filters_;
  int64_t top_;
  Spectra panels_;  // of the outputs' gradients
  Spectra sums_;
  float* taps_;  // for each column and tap, the panel's rows
};

/// Small filters have few panels to share, so runs of chunks are then summed apart. Their number
/// does not depend on that of the threads.
void sumGradients(Host& host, const Tiles& tiles, const Filters& filters) {
  constexpr int64_t kMostPartialFloats = 1 << 20;
  constexpr int64_t kFewestChunksInRun = 2;
  const int64_t floats = tiles.outputs.channels * filters.outputStep;
  const int64_t most = evenPiece(tiles.count(), kChunkTiles, kOctet);
  const int64_t chunks = piecesOf(tiles.count(), most);
  const int64_t runs = std::bit_floor<uint64_t>(
      std::max<int64_t>(std::min(chunks / kFewestChunksInRun, kMostPartialFloats / floats), 1));
  Arrays<float> arrays(host);
  float* const partials = arrays.temporary((runs - 1) * floats);
  host.forEachMember(runs, [&](Host& outer, int64_t run) {
    const Filters sums{run == 0 ? filters.data : partials + (run - 1) * floats, filters.outputStep,
                       filters.inputStep};
    const int64_t first = chunks * run / runs;
    for (int64_t index = first; index < chunks * (run + 1) / runs; ++index) {
      Host own = outer.withOwnTemporaries();
      const Chunk chunk(own, tiles, index * most, most);
      own.forEach(tiles.outputs.channels / kPanelRows, [&](Host& task, int64_t panel) {
        GradientPanel(task, tiles, chunk, sums, panel * kPanelRows).compute(index == first);
      });
    }
  });
  arrays.forEach(runs > 1 ? floats / kOctet : 0, runs * kOctet, [=](int64_t index) ANYWARP_INLINE {
    for (int64_t run = 1; run < runs; ++run) {
      octetAt(filters.data + index * kOctet) +=
          octetAt(partials + (run - 1) * floats + index * kOctet);
    }
  });
}

bool areFinite(Host& host, const float* numbers, int64_t count) {
  constexpr int64_t kPiece = 1 << 16;
  std::atomic<bool> finite = true;
  host.forEach(piecesOf(count, kPiece), [&](Host& /*task*/, int64_t piece) {
    withAvx2([&]() ANYWARP_INLINE {
      uint32_t greatest = 0;
      for (const float number :
           std::span(numbers + piece * kPiece, std::min(kPiece, count - piece * kPiece))) {
        greatest = std::max(greatest, std::bit_cast<uint32_t>(std::abs(number)));
      }
      if (!std::isfinite(std::bit_cast<float>(greatest))) {
        finite = false;
      }
    });
  });
  return finite;
}

}  // namespace
}  // namespace winograd

bool suitsWinograd(const Convolution& convolution) {
  const auto& [result, x, w, y, slides, alpha, beta] = convolution;
  const auto hasChannels = [](const Tensor& images) {
    return images.size(1) >= winograd::kFewestChannels && images.size(1) % kPanelRows == 0;
  };
  const auto slidesByOne = [&](int axis) {
    return w.size(axis) == 3 && slides[axis - 2].stride == 1 && slides[axis - 2].dilation == 1;
  };
  return hasOnlyAvx2() && !isInteger(x.type) && convolution.groups() == 1 && hasChannels(x) &&
         hasChannels(y) && x.size(2) == 1 && w.size(2) == 1 && y.size(2) == 1 &&
         slides[0].before == 0 && slidesByOne(3) && slidesByOne(4) &&
         y.size(0) * (y.size(3) / 2) * (y.size(4) / 2) >= winograd::kFewestTiles;
}

bool convolveByWinograd(Host& host, const Convolution& convolution) {
  using Result = Convolution::Result;
  using winograd::kTaps;
  Arrays<float> arrays(host);
  std::span<float> result;
  const auto reach = [&](const Tensor& tensor, Result role) {
    if (role != convolution.result) {
      return const_cast<float*>(arrays.read(tensor));
    }
    result = {arrays.write({tensor, convolution.alpha, convolution.beta}),
              static_cast<size_t>(tensor.elements())};
    return result.data();
  };
  const auto imagesOf = [&](const Tensor& tensor, Result role) {
    return winograd::Images{reach(tensor.withChannelsLast(), role), tensor.size(3), tensor.size(4),
                            tensor.size(1)};
  };
  const winograd::Images x = imagesOf(convolution.x, Result::X);
  const winograd::Images y = imagesOf(convolution.y, Result::Y);
  float* w = reach(convolution.w, Result::W);
  const int64_t batch = convolution.x.size(0);
  const int64_t above = convolution.slides[1].before;
  const int64_t left = convolution.slides[2].before;
  if (convolution.result == Result::X) {
    correlate(host, winograd::Tiles(y, x, batch, 2 - above, 2 - left),
              {w, kTaps, x.channels * kTaps, true});
  } else {
    (convolution.result == Result::Y ? winograd::correlate : winograd::sumGradients)(
        host, {x, y, batch, above, left}, {w, x.channels * kTaps, kTaps});
  }
  if (!winograd::areFinite(host, result.data(), std::ssize(result))) {
    return false;
  }
  arrays.storeOutputs();
  return true;
}

}  // namespace anywarp::math::dnn
