#include "math/blas/host/scaling.h"

#include <bit>
#include <span>

namespace anywarp::math {
namespace {

using ScaleMode = FactorScales::Mode;

int64_t countOfPowers(int64_t outers, int64_t inners) {
  return paddedForRuns(outers) * paddedForRuns(inners) / kShortRun;
}

/// Magnitudes are ordered as their bits are, with a NaN above all.
uint32_t greatestBits(std::span<const float> values) {
  uint32_t greatest = 0;
  for (const float value : values) {
    greatest = std::max(greatest, std::bit_cast<uint32_t>(std::abs(value)));
  }
  return greatest;
}

float powerOfTwo(uint8_t biased) { return std::bit_cast<float>(bitsOfPower(biased)); }

}  // namespace

float readScale(Host& host, Address scale) {
  return scale != 0 ? host.read(Vector{Type::F32, scale, 1}).at<float>(0) : 1;
}

HostFactorScales::HostFactorScales(Host& host, const FactorScales& scales, int64_t outers,
                                   int64_t inners)
    : layout_(scales), outers_(outers), inners_(inners) {
  if (scales.mode == ScaleMode::Whole || scales.data == 0 || inners == 0) {
    common_ = inners > 0 ? readScale(host, scales.data) : 1;
    return;
  }
  if (scales.mode == ScaleMode::Runs32) {
    runLength_ = kShortRun;
    scales_ = host.read(Vector{Type::U8, scales.data, countOfPowers(outers, inners)});
    return;
  }
  runLength_ = scales.mode == ScaleMode::Outer ? inners : kLongRun;
  const int64_t last = scales.placeOf(outers - 1, inners - 1, outers, inners);
  scales_ = host.read(Vector{Type::F32, scales.data, last + 1});
}

float HostFactorScales::scaleOf(int64_t outer, int64_t inner) const {
  const int64_t place = layout_.placeOf(outer, inner, outers_, inners_);
  return layout_.mode == ScaleMode::Runs32 ? powerOfTwo(scales_.at<uint8_t>(place))
                                           : scales_.at<float>(place);
}

void HostFactorScales::apply(const View& panel, int64_t outer, int64_t inner) const {
  for (int64_t column = 0; scales_.size > 0 && column < panel.columns(); ++column) {
    const HostVector values = panel.column(column);
    for (int64_t at = 0; at < values.size;) {
      const int64_t run = (inner + at) / runLength_;
      const float scale = scaleOf(outer + column, inner + at);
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
      rows_(rows),
      columns_(columns) {
  if (narrowing.runScales != 0) {
    runScales_ = host.write(Vector{Type::U8, narrowing.runScales, countOfPowers(columns, rows)});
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
      constexpr FactorScales kRuns{ScaleMode::Runs32};
      const float least = std::bit_cast<float>(greatestBits(run)) / greatestOf8Bits(type);
      const uint8_t power = powerCovering(std::bit_cast<uint32_t>(least));
      runScales_.at<uint8_t>(kRuns.placeOf(column, top + first, columns_, rows_)) = power;
      factor = 1 / powerOfTwo(power);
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
