#include "math/dnn/pointwise.h"

#include <numeric>

#include "math/dnn/host/arrays.h"
#include "math/dnn/host/function.h"
#include "math/host/exponential.h"

namespace anywarp::math::dnn {
namespace {

using Kind = Function::Kind;

Term fitted(const Term& term, const Tensor& shape) {
  return {term.tensor.data != 0 ? term.tensor.broadcastTo(shape) : Tensor{}, term.factor};
}

/// Of an activation, from its input and its output.
template <typename T>
ANYWARP_INLINE inline T slopeOf(const Function& function, T x, T y) {
  const auto coefficient = static_cast<T>(function.coefficient);
  switch (function.kind) {
    case Kind::Relu:
      return y > static_cast<T>(function.least) ? T(y < static_cast<T>(function.greatest))
                                                : coefficient;
    case Kind::Sigmoid:
      return y * (1 - y);
    case Kind::Tanh:
      return 1 - y * y;
    case Kind::Elu:
      return y > 0 ? 1 : y + coefficient;
    case Kind::Swish:
      return coefficient * y + logistic(coefficient * x) * (1 - coefficient * y);
    default:
      return 1;
  }
}

/// `count` elements of a term, from `first` on.
template <typename T>
Plane<const T> runOfTerm(Host& host, const T* values, const T& factor, int64_t first,
                         int64_t count) {
  if (values == nullptr) {
    return {&factor};
  }
  const Plane<const T> plain{values + first, 0, 1};
  if (factor == 1) {
    return plain;
  }
  T* scaled = Arrays<T>(host).temporary(count);
  applyFunction<T>({Kind::Multiply}, {plain, {&factor}}, 1, count, {scaled});
  return {scaled, 0, 1};
}

}  // namespace

void pointwise(const Stream& stream, const Function& function, const Term& a, const Term& b,
               const Output& y) {
  const int64_t count = y.tensor.elements();
  const std::array terms{fitted(a, y.tensor), fitted(b, y.tensor)};
  dispatchOnArrays(stream, "pointwise", count, y.tensor.type, [=]<typename T>(Arrays<T>& arrays) {
    const std::array values{arrays.read(terms[0].tensor), arrays.read(terms[1].tensor)};
    const std::array factors{static_cast<T>(a.factor), static_cast<T>(b.factor)};
    T* results = arrays.write(y);
    constexpr int64_t kPiece = 8192;
    arrays.host.forEach(piecesOf(count, kPiece), [&](Host& task, int64_t piece) {
      const int64_t first = piece * kPiece;
      const int64_t size = std::min(kPiece, count - first);
      applyFunction<T>(function,
                       {runOfTerm(task, values[0], factors[0], first, size),
                        runOfTerm(task, values[1], factors[1], first, size)},
                       1, size, {results + first});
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
    T* results = arrays.write(dx);
    arrays.forEach(x.elements(), 1, [=](int64_t index) ANYWARP_INLINE {
      results[index] = gradients[index] * slopeOf(function, inputs[index], outputs[index]);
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
