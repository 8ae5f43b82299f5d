// Each channel's vectors are one row. The order of its sums depends only on the sizes.
#include "math/dnn/kernels/blend.cuh"

namespace anywarp::math {
namespace {

using Stage = NormParameters::Stage;

template <typename R>
ANYWARP_LANES R deviationAt(const NormParameters& given, int64_t member, int64_t row,
                            int64_t channel) {
  const R x = load<R>(memberOf(given.x, member), row, channel);
  return given.stage == Stage::Mean ? x : x - load<R>(given.mean, 0, channel);
}

/// Of each channel and piece: the sum of the deviations or gradients, and of those times
/// deviations.
template <typename R>
ANYWARP_LANES void sumPieces(const NormParameters& given) {
  const int width = kBlockThreads / given.ways;
  const int way = threadIdx.x / width;
  const int64_t channel = int64_t{blockIdx.x} * width + threadIdx.x % width;
  const int64_t rows = given.shape.rows;
  const uint32_t step = gridDim.y * given.ways;
  const uint32_t first = blockIdx.y * given.ways + way;
  const auto whole = static_cast<uint32_t>(min(rows, int64_t{UINT32_MAX}));
  Complex<R> sums{};
  int64_t row = first % whole;
  for (int64_t member = first / whole;
       channel < given.shape.columns && member < given.shape.count;) {
    const R deviation = deviationAt<R>(given, member, row, channel);
    const R term = given.stage == Stage::Gradient
                       ? load<R>(memberOf(given.dy, member), row, channel)
                       : deviation;
    sums = sums + Complex<R>{term, term * deviation};
    row += step % whole;
    member += step / whole + (row >= rows ? 1 : 0);
    row -= row >= rows ? rows : 0;
  }
  sums = sumWays(sums, way, given.ways, width);
  if (way == 0 && channel < given.shape.columns) {
    storedAt<Complex<R>>(given.pieces, blockIdx.y * given.shape.columns + channel) = sums;
  }
}

template <typename R>
ANYWARP_LANES void finishSums(const NormParameters& given) {
  const int64_t channel = threadInGrid();
  if (channel >= given.shape.columns) {
    return;
  }
  Complex<R> sums{};
  for (int piece = 0; piece < given.pieceCount; ++piece) {
    sums = sums + storedAt<Complex<R>>(given.pieces, piece * given.shape.columns + channel);
  }
  const R size = given.shape.rows * given.shape.count;
  R kept = sums.real / size;
  R reported = kept;
  if (given.stage == Stage::Variance) {
    kept = 1 / sqrt(sums.imaginary / size + valueOf<R>(given.epsilon));
    reported = sums.imaginary / fmax(size - 1, R{1});
  } else if (given.stage == Stage::Gradient) {
    reported = sums.imaginary * load<R>(given.inverse, 0, channel);
    store(given.tilt, 0, channel, reported / size);
  }
  const bool isGradient = given.stage == Stage::Gradient;
  const auto& statistic = given.stage == Stage::Mean ? given.mean : given.inverse;
  store(isGradient ? given.shift : statistic, 0, channel, kept);
  blend(given.reported, 0, 0, channel, reported);
  blend(given.saved, 0, 0, channel, isGradient ? sums.real : kept);
}

template <typename R>
ANYWARP_LANES void normalize(const NormParameters& given) {
  const bool byChannels = given.x.columnStep == 1;
  const Shape shape =
      byChannels ? Shape{given.shape.columns, given.shape.rows, given.shape.count} : given.shape;
  forEachElement(shape, [&](int64_t member, int64_t down, int64_t across) {
    const int64_t row = byChannels ? across : down;
    const int64_t channel = byChannels ? down : across;
    const auto own = [&](const Elements& vector) { return load<R>(vector, 0, channel); };
    const R inverse = given.variance.data != 0
                          ? 1 / sqrt(own(given.variance) + valueOf<R>(given.epsilon))
                          : own(given.inverse);
    const R deviation = deviationAt<R>(given, member, row, channel);
    const R slope = inverse * own(given.scale);
    R result = 0;
    if (given.stage == Stage::Gradient) {
      const R gradient = load<R>(memberOf(given.dy, member), row, channel);
      result = (gradient - own(given.shift) - deviation * inverse * own(given.tilt)) * slope;
    } else {
      result = deviation * slope + own(given.bias);
    }
    blend(given.result, member, row, channel, result);
  });
}

}  // namespace

ANYWARP_REAL_KERNELS(sumPieces, NormParameters, kBlockThreads)
ANYWARP_REAL_KERNELS(finishSums, NormParameters, kBlockThreads)
ANYWARP_REAL_KERNELS(normalize, NormParameters, kBlockThreads)

}  // namespace anywarp::math
