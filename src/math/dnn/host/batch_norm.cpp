#include "math/dnn/batch_norm.h"

#include <cmath>

#include "math/dnn/host/arrays.h"

namespace anywarp::math::dnn {
namespace {

/// Sees a batch as rows, each with a run of elements for each channel, in the order of its memory.
template <typename T>
class Channels {
 public:
  Channels(Arrays<T>& arrays, const BatchNorm& norm)
      : count(norm.scale.elements()),
        size(norm.x.elements() / count),
        arrays_(arrays),
        last_(count == norm.x.size(1) && norm.x.axes[1].stride == 1),
        run_(last_ ? 1 : norm.x.elements(1) / count) {}

  const T* read(const Tensor& batch) { return arrays_.read(ordered(batch)); }
  T* write(const Output& batch) {
    return arrays_.write({ordered(batch.tensor), batch.alpha, batch.beta});
  }

  /// Calls `body(index, channel)` for each element.
  template <typename Body>
  void forEach(const Body& body) {
    if (run_ == 1) {
      arrays_.forEach(size, count, [body, channels = count](int64_t row) ANYWARP_INLINE {
        for (int64_t channel = 0; channel < channels; ++channel) {
          body(row * channels + channel, channel);
        }
      });
      return;
    }
    arrays_.forEach(size / run_ * count, run_,
                    [body, run = run_, channels = count](int64_t number) ANYWARP_INLINE {
                      for (int64_t index = number * run; index < (number + 1) * run; ++index) {
                        body(index, number % channels);
                      }
                    });
  }

  /// Of `term(index, channel)`, for each channel. The order of the sums depends only on the sizes.
  template <typename Term>
  T* means(const Term& term) {
    constexpr int64_t kGroup = 32;
    const int64_t group = run_ == 1 ? kGroup : 1;
    T* results = arrays_.temporary(count);
    arrays_.forEach(piecesOf(count, group), size * group, [&](int64_t number) ANYWARP_INLINE {
      const int64_t first = number * group;
      const int64_t width = std::min(group, count - first);
      std::array<double, kGroup> sums{};
      for (int64_t start = first * run_; start < size * count; start += count * run_) {
        if (run_ == 1) {
          for (int64_t lane = 0; lane < width; ++lane) {
            sums[lane] += term(start + lane, first + lane);
          }
        } else {
          sums[0] += sumOfRun(term, start, first);
        }
      }
      for (int64_t lane = 0; lane < width; ++lane) {
        results[first + lane] = sums[lane] / size;
      }
    });
    return results;
  }

  const int64_t count;
  const int64_t size;  // of each

 private:
  Tensor ordered(const Tensor& batch) const { return last_ ? batch.withChannelsLast() : batch; }

  template <typename Term>
  ANYWARP_INLINE double sumOfRun(const Term& term, int64_t start, int64_t channel) const {
#pragma clang fp reassociate(on)
    double sum = 0;
    for (int64_t index = start; index < start + run_; ++index) {
      sum += term(index, channel);
    }
    return sum;
  }

  Arrays<T>& arrays_;
  bool last_;
  int64_t run_;
};

template <typename T>
std::pair<const T*, const T*> meanAndVariance(Channels<T>& channels, const T* x) {
  const T* mean = channels.means([=](int64_t at, int64_t /*channel*/) { return x[at]; });
  return {mean, channels.means([=](int64_t at, int64_t channel) {
            return (x[at] - mean[channel]) * (x[at] - mean[channel]);
          })};
}

template <typename T>
const T* inverseDeviations(Arrays<T>& arrays, const BatchNorm& norm, const T* variance) {
  T* results = arrays.temporary(norm.scale.elements());
  std::transform(variance, variance + norm.scale.elements(), results,
                 [&](T value) { return 1 / std::sqrt(value + norm.epsilon); });
  return results;
}

template <typename T>
void normalize(Channels<T>& channels, const T* x, const T* mean, const T* inverse, const T* scale,
               const T* bias, T* y) {
  channels.forEach([=](int64_t at, int64_t channel) ANYWARP_INLINE {
    y[at] = (x[at] - mean[channel]) * (inverse[channel] * scale[channel]) + bias[channel];
  });
}

template <typename T>
void storeScaled(Arrays<T>& arrays, const T* values, double factor, const Output& output) {
  if (T* results = arrays.write(output)) {
    std::transform(values, values + output.tensor.elements(), results,
                   [&](T value) { return value * factor; });
  }
}

}  // namespace

void GivenNormalization::computeOnHost(Host& host) const {
  computeOnArrays(host, norm.x.type, [&]<typename T>(Arrays<T>& arrays) {
    Channels<T> channels(arrays, norm);
    const T* x = channels.read(norm.x);
    normalize(channels, x, arrays.read(mean),
              inverseDeviations(arrays, norm, arrays.read(variance)), arrays.read(norm.scale),
              arrays.read(bias), channels.write(y));
  });
}

void BatchNormalization::computeOnHost(Host& host) const {
  computeOnArrays(host, norm.x.type, [&]<typename T>(Arrays<T>& arrays) {
    Channels<T> channels(arrays, norm);
    const T* x = channels.read(norm.x);
    const auto [mean, variance] = meanAndVariance(channels, x);
    const T* inverse = inverseDeviations(arrays, norm, variance);
    normalize(channels, x, mean, inverse, arrays.read(norm.scale), arrays.read(bias),
              channels.write(y));
    storeScaled(arrays, mean, 1, statistics.mean);
    storeScaled(arrays, variance, channels.size / std::max(channels.size - 1.0, 1.0),
                statistics.unbiasedVariance);
    storeScaled(arrays, mean, 1, {statistics.savedMean});
    storeScaled(arrays, inverse, 1, {statistics.savedInverseDeviation});
  });
}

void BatchNormGradient::computeOnHost(Host& host) const {
  computeOnArrays(host, norm.x.type, [&]<typename T>(Arrays<T>& arrays) {
    Channels<T> channels(arrays, norm);
    const T* x = channels.read(norm.x);
    const T* gradient = channels.read(dy);
    const T* scale = arrays.read(norm.scale);
    const T* mean = arrays.read(savedMean);
    const T* inverse = arrays.read(savedInverseDeviation);
    if (mean == nullptr) {
      std::tie(mean, inverse) = meanAndVariance(channels, x);
      inverse = inverseDeviations(arrays, norm, inverse);
    }
    const auto normal = [=](int64_t at, int64_t channel)
                            ANYWARP_INLINE { return (x[at] - mean[channel]) * inverse[channel]; };
    const T* shift = channels.means([=](int64_t at, int64_t /*channel*/) { return gradient[at]; });
    const T* tilt = channels.means(
        [=](int64_t at, int64_t channel) { return gradient[at] * normal(at, channel); });
    T* results = channels.write(dx);
    channels.forEach([=](int64_t at, int64_t channel) ANYWARP_INLINE {
      results[at] = (gradient[at] - shift[channel] - normal(at, channel) * tilt[channel]) *
                    (inverse[channel] * scale[channel]);
    });
    storeScaled(arrays, tilt, channels.size, dScale);
    storeScaled(arrays, shift, channels.size, dBias);
  });
}

}  // namespace anywarp::math::dnn
