#include "math/dnn/softmax.h"

#include "math/dnn/host/arrays.h"

namespace anywarp::math::dnn {
namespace {

/// Packed, this has each distribution in one run.
Tensor inRuns(const Softmax& form, const Tensor& tensor) {
  return form.alongChannels ? tensor.withChannelsLast() : tensor;
}

int64_t runLength(const Softmax& form, const Tensor& tensor) {
  return form.alongChannels ? tensor.size(1) : tensor.elements(1);
}

void softmaxOnHost(Host& host, const Softmax& form, const Tensor& x, const Output& y) {
  const int64_t length = runLength(form, x);
  computeOnArrays(host, x.type, [&]<typename T>(Arrays<T>& arrays) {
    const T* inputs = arrays.read(inRuns(form, x));
    T* results = arrays.write({inRuns(form, y.tensor), y.alpha, y.beta});
    arrays.forEach(x.elements() / length, length, [&](int64_t run) ANYWARP_INLINE {
      const std::span values(inputs + run * length, length);
      const T greatest = std::ranges::max(values);
      double sum = 0;
      for (const T value : values) {
        sum += std::exp(value - greatest);
      }
      const auto logarithm = static_cast<T>(std::log(sum));
      std::ranges::transform(values, results + run * length, [&](T value) -> T {
        return form.logarithmic ? value - greatest - logarithm : std::exp(value - greatest) / sum;
      });
    });
  });
}

void gradientOnHost(Host& host, const Softmax& form, const Tensor& y, const Tensor& dy,
                    const Output& dx) {
  const int64_t length = runLength(form, y);
  computeOnArrays(host, y.type, [&]<typename T>(Arrays<T>& arrays) {
    const T* outputs = arrays.read(inRuns(form, y));
    const T* gradients = arrays.read(inRuns(form, dy));
    T* results = arrays.write({inRuns(form, dx.tensor), dx.alpha, dx.beta});
    arrays.forEach(y.elements() / length, length, [&](int64_t run) ANYWARP_INLINE {
      double sum = 0;
      for (int64_t at = run * length; at < (run + 1) * length; ++at) {
        sum += form.logarithmic ? gradients[at] : gradients[at] * outputs[at];
      }
      for (int64_t at = run * length; at < (run + 1) * length; ++at) {
        results[at] = form.logarithmic ? gradients[at] - std::exp(outputs[at]) * sum
                                       : outputs[at] * (gradients[at] - sum);
      }
    });
  });
}

}  // namespace

void SoftmaxPass::computeOnHost(Host& host) const {
  if (isGradient()) {
    gradientOnHost(host, form, values, gradients, result);
  } else {
    softmaxOnHost(host, form, values, result);
  }
}

}  // namespace anywarp::math::dnn
