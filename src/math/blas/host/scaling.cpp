#include "math/blas/host/scaling.h"

#include <bit>
#include <span>

namespace anywarp::math {
namespace {

using ScaleMode = FactorScales::Mode;

constexpr int64_t kShortRun = 32;
constexpr int64_t kLongRun = 128;
constexpr int kExponentBias = 127;

int64_t roundedUp(int64_t count, int64_t unit) { return piecesOf(count, unit) * unit; }

/// The powers of two lie in tiles of 128 outer indices by 4 runs.
int64_t tiledCount(int64_t outers, int64_t runs) {
  return roundedUp(outers, 128) * roundedUp(runs, 4);
}

int64_t tiledPlace(int64_t outer, int64_t run, int64_t runs) {
  const int64_t tile = outer / 128 * piecesOf(runs, 4) + run / 4;
  return tile * 512 + outer % 32 * 16 + outer % 128 / 32 * 4 + run % 4;
}

/// Magnitudes are ordered as their bits are, with a NaN above all.
uint32_t greatestBits(std::span<const float> values) {
  uint32_t greatest = 0;
  for (const float value : values) {
    greatest = std::max(greatest, std::bit_cast<uint32_t>(std::abs(value)));
  }
  return greatest;
}

/// The biased exponent of the power of two that a scale is rounded up to.
int exponentCovering(float scale) {
  constexpr uint32_t kMantissas = 1 << 23;
  const auto bits = std::bit_cast<uint32_t>(scale);
  const auto exponent = static_cast<int>(bits / kMantissas);
  const bool roundsUp = exponent < 254 && bits % kMantissas > (exponent == 0 ? kMantissas / 2 : 0);
  return exponent + (roundsUp ? 1 : 0);
}

float powerOfTwo(int biased) {
  return biased == UINT8_MAX ? NAN : std::ldexp(1.0F, biased - kExponentBias);
}

}  // namespace

float readScale(Host& host, Address scale) {
  return scale != 0 ? host.read(Vector{Type::F32, scale, 1}).at<float>(0) : 1;
}

HostFactorScales::HostFactorScales(Host& host, const FactorScales& scales, int64_t outers,
                                   int64_t inners)
    : mode_(scales.mode), outers_(outers) {
  if (mode_ == ScaleMode::Whole || scales.data == 0 || inners == 0) {
    common_ = inners > 0 ? readScale(host, scales.data) : 1;
    return;
  }
  runLength_ = mode_ == ScaleMode::Runs32 ? kShortRun : kLongRun;
  runLength_ = mode_ == ScaleMode::Outer ? inners : runLength_;
  runs_ = piecesOf(inners, runLength_);
  Vector all{Type::F32, scales.data, outers * runs_};
  if (mode_ == ScaleMode::Runs32) {
    all = {Type::U8, scales.data, tiledCount(outers, runs_)};
  } else if (mode_ == ScaleMode::Blocks128) {
    all.size = (outers - 1) / kLongRun * roundedUp(runs_, 4) + runs_;
  }
  scales_ = host.read(all);
}

float HostFactorScales::scaleOf(int64_t outer, int64_t run) const {
  if (mode_ == ScaleMode::Runs32) {
    return powerOfTwo(scales_.at<uint8_t>(tiledPlace(outer, run, runs_)));
  }
  return scales_.at<float>(mode_ == ScaleMode::Blocks128
                               ? outer / kLongRun * roundedUp(runs_, 4) + run
                               : run * outers_ + outer);
}

void HostFactorScales::apply(const View& panel, int64_t outer, int64_t inner) const {
  for (int64_t column = 0; scales_.size > 0 && column < panel.columns(); ++column) {
    const HostVector values = panel.column(column);
    for (int64_t at = 0; at < values.size;) {
      const int64_t run = (inner + at) / runLength_;
      const float scale = scaleOf(outer + column, run);
      for (const int64_t end = std::min(values.size, (run + 1) * runLength_ - inner); at < end;
           ++at) {
        values.at<float>(at) *= scale;
      }
    }
  }
}

Narrower::Narrower(Host& host, const Narrowing& narrowing, int64_t rows, int64_t columns)
    : maximumPlace_(narrowing.maximum),
      scale_(readScale(host, narrowing.scale)),
      runs_(piecesOf(rows, kShortRun)) {
  if (narrowing.runScales != 0) {
    runScales_ = host.write(Vector{Type::U8, narrowing.runScales, tiledCount(columns, runs_)});
    std::memset(runScales_.data, 0, runScales_.size);
  }
}

void Narrower::scale(const HostVector& values, Type type, int64_t top, int64_t column) {
  const std::span all(&values.at<float>(0), values.size);
  if (maximumPlace_ != 0) {
    const uint32_t greatest = greatestBits(all);
    uint32_t known = maximumBits_;
    while (known < greatest && !maximumBits_.compare_exchange_weak(known, greatest)) {
    }
  }
  for (int64_t first = 0; first < values.size; first += kShortRun) {
    const std::span run = all.subspan(first, std::min(kShortRun, values.size - first));
    float factor = scale_;
    if (runScales_.size > 0) {
      const int exponent =
          exponentCovering(std::bit_cast<float>(greatestBits(run)) / greatestOf8Bits(type));
      runScales_.at<uint8_t>(tiledPlace(column, (top + first) / kShortRun, runs_)) = exponent;
      factor = 1 / powerOfTwo(exponent);
    }
    for (float& value : run) {
      value *= factor;
    }
  }
}

void Narrower::storeMaximum(Host& host) const {
  if (maximumPlace_ != 0) {
    host.store({Type::F32, maximumPlace_, 1}, 0, std::bit_cast<float>(maximumBits_.load()));
  }
}

}  // namespace anywarp::math
