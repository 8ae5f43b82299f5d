#include "math/dnn/pointwise.h"

#include <numeric>

#include "math/dnn/host/arrays.h"
#include "math/host/exponential.h"

namespace anywarp::math::dnn {
namespace {

using Kind = Function::Kind;

Term fitted(const Term& term, const Tensor& shape) {
  return {term.tensor.data != 0 ? term.tensor.broadcastTo(shape) : Tensor{}, term.factor};
}

template <typename T>
class Evaluator {
 public:
  explicit Evaluator(const Function& function)
      : kind_(function.kind),
        coefficient_(function.coefficient),
        least_(function.least),
        greatest_(function.greatest),
        propagatesNan_(function.propagatesNan) {}

  ANYWARP_INLINE T value(T a, T b) const {
    switch (kind_) {
      case Kind::Add:
        return a + b;
      case Kind::Subtract:
        return a - b;
      case Kind::Multiply:
        return a * b;
      case Kind::Divide:
        return a / b;
      case Kind::Minimum:
        return a < b || std::isnan(propagatesNan_ ? a : b) ? a : b;
      case Kind::Maximum:
        return a > b || std::isnan(propagatesNan_ ? a : b) ? a : b;
      case Kind::SquareRoot:
        return std::sqrt(a);
      case Kind::Complement:
        return 1 - a;
      case Kind::Relu:
        a = propagatesNan_ || !std::isnan(a) ? a : least_;
        return a < least_ ? least_ + leak(a - least_) : std::min(a, greatest_);
      case Kind::Sigmoid:
        return logistic(a);
      case Kind::Tanh:
        return hyperbolicTangent(a);
      case Kind::Elu:
        return a < 0 ? coefficient_ * std::expm1(a) : a;
      case Kind::Swish:
        return a * logistic(coefficient_ * a);
      default:
        return a;
    }
  }

  ANYWARP_INLINE T slope(T x, T y) const {
    switch (kind_) {
      case Kind::Relu:
        return y > least_ ? T(y < greatest_) : coefficient_;
      case Kind::Sigmoid:
        return y * (1 - y);
      case Kind::Tanh:
        return 1 - y * y;
      case Kind::Elu:
        return y > 0 ? 1 : y + coefficient_;
      case Kind::Swish:
        return coefficient_ * y + logistic(coefficient_ * x) * (1 - coefficient_ * y);
      default:
        return 1;
    }
  }

 private:
  ANYWARP_INLINE T leak(T below) const { return coefficient_ == 0 ? 0 : coefficient_ * below; }

  Kind kind_;
  T coefficient_;
  T least_;
  T greatest_;
  bool propagatesNan_;
};

}  // namespace

void pointwise(const Stream& stream, const Function& function, const Term& a, const Term& b,
               const Output& y) {
  const int64_t count = y.tensor.elements();
  const std::array terms{fitted(a, y.tensor), fitted(b, y.tensor)};
  dispatchOnArrays(stream, "pointwise", count, y.tensor.type, [=]<typename T>(Arrays<T>& arrays) {
    const std::array values{arrays.read(terms[0].tensor), arrays.read(terms[1].tensor)};
    const std::array factors{static_cast<T>(a.factor), static_cast<T>(b.factor)};
    const Evaluator<T> evaluator(function);
    T* results = arrays.write(y);
    arrays.forEach(count, 1, [=](int64_t index) ANYWARP_INLINE {
      const auto term = [&](int which) {
        return values[which] != nullptr ? factors[which] * values[which][index] : factors[which];
      };
      results[index] = evaluator.value(term(0), term(1));
    });
  });
}

void activationGradient(const Stream& stream, const Function& function, const Tensor& x,
                        const Tensor& y, const Tensor& dy, const Output& dx) {
  for (const Tensor& other : {x, y, dy}) {
    expectSameSizes(other, dx.tensor);
  }
  dispatchOnArrays(stream, "activation", x.elements(), x.type, [=]<typename T>(Arrays<T>& arrays) {
    const T* inputs = arrays.read(x);
    const T* outputs = arrays.read(y);
    const T* gradients = arrays.read(dy);
    const Evaluator<T> evaluator(function);
    T* results = arrays.write(dx);
    arrays.forEach(x.elements(), 1, [=](int64_t index) ANYWARP_INLINE {
      results[index] = gradients[index] * evaluator.slope(inputs[index], outputs[index]);
    });
  });
}

void sumChannels(const Stream& stream, const Tensor& x, const Output& sums) {
  const int64_t channels = x.size(1);
  const int64_t area = x.elements(2);
  expect(sums.tensor.size(1) == channels && sums.tensor.elements() == channels);
  dispatchOnArrays(stream, "sum", x.elements(), x.type, [=]<typename T>(Arrays<T>& arrays) {
    const T* values = arrays.read(x);
    T* results = arrays.write(sums);
    arrays.forEach(channels, x.size(0) * area, [&](int64_t channel) ANYWARP_INLINE {
      double sum = 0;
      for (int64_t plane = channel; plane < x.size(0) * channels; plane += channels) {
        sum = std::accumulate(values + plane * area, values + (plane + 1) * area, sum);
      }
      results[channel] = sum;
    });
  });
}

}  // namespace anywarp::math::dnn
