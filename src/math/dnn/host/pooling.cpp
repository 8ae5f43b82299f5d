#include "math/dnn/pooling.h"

#include <cmath>

#include "math/dnn/host/arrays.h"

namespace anywarp::math::dnn {
namespace {

/// The elements of one channel that go into one result.
class PoolWindow {
 public:
  PoolWindow(const Pool& pool, const Tensor& x, const Tensor& y, int64_t place)
      : propagatesNan_(pool.propagatesNan), height_(x.size(3)), width_(x.size(4)) {
    for (int axis = 2; axis >= 0; --axis) {
      const Slide& slide = pool.slides[axis];
      const int64_t start = place % y.size(2 + axis) * slide.stride - slide.before;
      place /= y.size(2 + axis);
      begin_[axis] = std::max<int64_t>(start, 0);
      end_[axis] = std::min(start + pool.window[axis], x.size(2 + axis));
      divisor *=
          pool.kind == Pool::Kind::MeanWithPadding ? pool.window[axis] : end_[axis] - begin_[axis];
    }
  }

  template <typename Visit>
  void forEach(const Visit& visit) const {
    for (int64_t layer = begin_[0]; layer < end_[0]; ++layer) {
      for (int64_t row = begin_[1]; row < end_[1]; ++row) {
        for (int64_t column = begin_[2]; column < end_[2]; ++column) {
          visit((layer * height_ + row) * width_ + column);
        }
      }
    }
  }

  template <typename T>
  T asCompared(T value) const {
    return propagatesNan_ || !std::isnan(value) ? value : -INFINITY;
  }

  template <typename T>
  int64_t placeOfMaximum(const T* values) const {
    int64_t best = -1;
    forEach([&](int64_t at) {
      const T value = asCompared(values[at]);
      best = best < 0 || value > asCompared(values[best]) || std::isnan(value) ? at : best;
    });
    return best;
  }

  int64_t divisor = 1;

 private:
  bool propagatesNan_;
  int64_t height_;
  int64_t width_;
  std::array<int64_t, 3> begin_;
  std::array<int64_t, 3> end_;
};

}  // namespace

void Pooling::computeOnHost(Host& host) const {
  const int64_t places = y.tensor.elements(2);
  computeOnArrays(host, x.type, [&]<typename T>(Arrays<T>& arrays) {
    const T* inputs = arrays.read(x);
    T* results = arrays.write(y);
    arrays.host.forEachMember(x.size(0) * x.size(1), [&](Host& /*task*/, int64_t plane) {
      const T* values = inputs + plane * x.elements(2);
      for (int64_t place = 0; place < places; ++place) {
        const PoolWindow window(pool, x, y.tensor, place);
        T& result = results[plane * places + place] = 0;
        if (pool.kind == Pool::Kind::Maximum) {
          result = window.asCompared(values[window.placeOfMaximum(values)]);
        } else {
          window.forEach([&](int64_t at) { result += values[at]; });
          result /= window.divisor;
        }
      }
    });
  });
}

void PoolGradient::computeOnHost(Host& host) const {
  const int64_t places = dy.elements(2);
  const int64_t area = x.elements(2);
  computeOnArrays(host, x.type, [&]<typename T>(Arrays<T>& arrays) {
    const T* inputs = arrays.read(x);
    const T* gradients = arrays.read(dy);
    T* results = arrays.write(dx);
    arrays.host.forEachMember(x.size(0) * x.size(1), [&](Host& /*task*/, int64_t plane) {
      T* sums = results + plane * area;
      std::fill_n(sums, area, 0);
      for (int64_t place = 0; place < places; ++place) {
        const PoolWindow window(pool, x, dy, place);
        const T gradient = gradients[plane * places + place];
        if (pool.kind == Pool::Kind::Maximum) {
          sums[window.placeOfMaximum(inputs + plane * area)] += gradient;
        } else {
          window.forEach([&](int64_t at) { sums[at] += gradient / window.divisor; });
        }
      }
    });
  });
}

}  // namespace anywarp::math::dnn
