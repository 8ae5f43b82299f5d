#include "math/dnn/response_norm.h"

#include <numeric>

#include "math/dnn/host/arrays.h"

namespace anywarp::math::dnn {
namespace {

/// The channels of one place in an image.
template <typename T>
class Responses {
 public:
  Responses(const ResponseNorm& norm, const T* x, int64_t channels)
      : norm_(norm), x_(x), channels_(channels) {}

  void normalize(T* y) const {
    const std::vector<T> bases = allBases();
    for (int64_t at = 0; at < channels_; ++at) {
      y[at] = x_[at] * scaleOf(bases[at]);
    }
  }

  void propagateBack(const T* dy, T* dx) const {
    std::vector<T> throughBases = allBases();
    for (int64_t at = 0; at < channels_; ++at) {
      const T direct = dy[at] * scaleOf(throughBases[at]);
      throughBases[at] = direct * x_[at] / throughBases[at];
      dx[at] = direct;
    }
    const auto factor = static_cast<T>(2 * norm_.alpha * norm_.beta / norm_.window);
    for (int64_t at = 0; at < channels_; ++at) {
      // The channels whose windows hold this one.
      dx[at] -= factor * x_[at] * sumFrom(at - norm_.window / 2, throughBases);
    }
  }

 private:
  T scaleOf(T base) const { return std::pow(base, static_cast<T>(-norm_.beta)); }

  T sumFrom(int64_t first, const std::vector<T>& values) const {
    return std::accumulate(values.begin() + std::max<int64_t>(first, 0),
                           values.begin() + std::min(first + norm_.window, channels_), T{});
  }

  std::vector<T> allBases() const {
    std::vector<T> squares(channels_);
    std::transform(x_, x_ + channels_, x_, squares.begin(), std::multiplies());
    std::vector<T> bases(channels_);
    for (int64_t at = 0; at < channels_; ++at) {
      bases[at] = static_cast<T>(norm_.k) + static_cast<T>(norm_.alpha / norm_.window) *
                                                sumFrom(at - (norm_.window - 1) / 2, squares);
    }
    return bases;
  }

  const ResponseNorm& norm_;
  const T* x_;
  int64_t channels_;
};

/// Forward, if `dy` is absent.
void runResponseNorm(const Stream& stream, const ResponseNorm& norm, const Tensor& x,
                     const Tensor& dy, const Output& output) {
  expectSameSizes(x, output.tensor);
  const int64_t channels = x.size(1);
  dispatchOnArrays(
      stream, "response norm", 20.0 * x.elements(), x.type, [=]<typename T>(Arrays<T>& arrays) {
        const T* inputs = arrays.read(x.withChannelsLast());
        const T* gradients = dy.data != 0 ? arrays.read(dy.withChannelsLast()) : nullptr;
        T* results = arrays.write({output.tensor.withChannelsLast(), output.alpha, output.beta});
        arrays.host.forEachMember(x.elements() / channels, [&](Host& /*task*/, int64_t place) {
          const int64_t first = place * channels;
          const Responses<T> responses(norm, inputs + first, channels);
          gradients != nullptr ? responses.propagateBack(gradients + first, results + first)
                               : responses.normalize(results + first);
        });
      });
}

}  // namespace

void normalizeResponses(const Stream& stream, const ResponseNorm& norm, const Tensor& x,
                        const Output& y) {
  runResponseNorm(stream, norm, x, {}, y);
}

void responseNormGradient(const Stream& stream, const ResponseNorm& norm, const Tensor& x,
                          const Tensor& dy, const Output& dx) {
  expectSameSizes(x, dy);
  runResponseNorm(stream, norm, x, dy, dx);
}

}  // namespace anywarp::math::dnn
