#include "math/dnn/host/function.h"

#include <algorithm>
#include <numbers>

#include "math/host/exponential.h"

namespace anywarp::math::dnn {
namespace {

using Kind = Function::Kind;

/// Unlike exponential(), it reaches zero and infinity.
ANYWARP_INLINE inline float exponentialToLimits(float x) {
  constexpr float kLeast = -87;
  const float root = exponential(x < kLeast ? 0 : x / 2);
  return x < kLeast ? 0 : root * root;
}

inline double exponentialToLimits(double x) { return std::exp(x); }

template <typename T>
class Evaluator {
 public:
  explicit Evaluator(const Function& function)
      : coefficient_(function.coefficient),
        least_(function.least),
        greatest_(function.greatest),
        propagatesNan_(function.propagatesNan) {}

  ANYWARP_INLINE T value(Kind kind, T a, T b, T c) const {
    if (kind == Kind::Select) {
      return c != 0 ? a : b;
    }
    if (kind < Kind::Identity) {
      return ofTwo(kind, a, b);
    }
    return kind < Kind::Relu ? ofOne(kind, a) : activation(kind, a);
  }

  T slope(Kind kind, T x) const {
    const T y = activation(kind, x);
    switch (kind) {
      case Kind::Relu:
        return x > least_ ? T(x < greatest_) : coefficient_;
      case Kind::Sigmoid:
        return y * (1 - y);
      case Kind::Tanh:
        return 1 - y * y;
      case Kind::Elu:
        return x > 0 ? 1 : y + coefficient_;
      case Kind::Swish:
        return coefficient_ * y + logistic(coefficient_ * x) * (1 - coefficient_ * y);
      case Kind::Gelu:
        return normalShare(x) + x * std::exp(-x * x / 2) * kGeluSlope / 4;
      case Kind::GeluByTanh:
        return geluGate(x) + y * (1 - geluGate(x)) * kGeluSlope * (1 + 3 * kGeluCubic * x * x);
      default:
        return logistic(coefficient_ * x);
    }
  }

 private:
  static constexpr T kGeluSlope = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  static constexpr T kGeluCubic = 0.044715;

  static T normalShare(T x) { return std::erfc(-x / std::numbers::sqrt2_v<T>) / 2; }
  static T geluGate(T x) { return logistic(kGeluSlope * x * (1 + kGeluCubic * x * x)); }

  ANYWARP_INLINE T ofTwo(Kind kind, T a, T b) const {
    switch (kind) {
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
      case Kind::AddSquare:
        return a + b * b;
      case Kind::Quotient:
        return std::trunc(a / b);
      case Kind::Remainder:
        return std::fmod(a, b);
      case Kind::Power:
        return std::pow(a, b);
      case Kind::Angle:
        return std::atan2(a, b);
      case Kind::Equal:
        return a == b;
      case Kind::Unequal:
        return a != b;
      case Kind::Greater:
        return a > b;
      case Kind::AtLeast:
        return a >= b;
      case Kind::Less:
        return a < b;
      case Kind::AtMost:
        return a <= b;
      case Kind::And:
        return a != 0 && b != 0;
      case Kind::Or:
        return a != 0 || b != 0;
      case Kind::SubtractFromScore:
        return a == -INFINITY ? a : a - b;
      default:
        return a == 0 ? 0 : a / b;
    }
  }

  ANYWARP_INLINE T ofOne(Kind kind, T a) const {
    switch (kind) {
      case Kind::SquareRoot:
        return std::sqrt(a);
      case Kind::Complement:
        return 1 - a;
      case Kind::Absolute:
        return std::abs(a);
      case Kind::Negate:
        return -a;
      case Kind::Reciprocal:
        return 1 / a;
      case Kind::ReciprocalRoot:
        return 1 / std::sqrt(a);
      case Kind::Ceiling:
        return std::ceil(a);
      case Kind::Floor:
        return std::floor(a);
      case Kind::Exponential:
        return exponentialToLimits(a);
      case Kind::Logarithm:
        return std::log(a);
      case Kind::Sine:
        return std::sin(a);
      case Kind::Cosine:
        return std::cos(a);
      case Kind::Tangent:
        return std::tan(a);
      case Kind::Erf:
        return std::erf(a);
      case Kind::Not:
        return a == 0;
      default:
        return a;
    }
  }

  ANYWARP_INLINE T activation(Kind kind, T a) const {
    switch (kind) {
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
      case Kind::Gelu:
        return a * normalShare(a);
      case Kind::GeluByTanh:
        return a * geluGate(a);
      default:
        a *= coefficient_;
        return (std::max<T>(a, 0) + std::log1p(std::exp(-std::abs(a)))) / coefficient_;
    }
  }

  ANYWARP_INLINE T leak(T below) const { return coefficient_ == 0 ? 0 : coefficient_ * below; }

  T coefficient_;
  T least_;
  T greatest_;
  bool propagatesNan_;
};

constexpr int64_t kLongestRun = 512;

template <typename T>
struct Run {
  std::array<const T*, 3> operands;
  T* results;
  int64_t size;
};

template <typename T>
using RunCode = void (*)(const Function&, const Run<T>&);

template <typename T>
void runPlainly(const Function& function, const Run<T>& run) {
  const Evaluator<T> evaluator(function);
  const auto [a, b, c] = run.operands;
#pragma clang loop vectorize(disable) unroll(disable)
  for (int64_t at = 0; at < run.size; ++at) {
    run.results[at] = function.backward ? evaluator.slope(function.kind, a[at]) * b[at]
                                        : evaluator.value(function.kind, a[at], b[at], c[at]);
  }
}

template <Kind kKind>
void runInVectors(const Function& function, const Run<float>& run) {
  vectorized([&]() ANYWARP_INLINE {
    const Evaluator<float> evaluator(function);
    const auto [a, b, c] = run.operands;
    // The loop would not run in vectors if it wrote over an operand.
    std::array<float, kLongestRun> results;
    for (int64_t at = 0, size = run.size; at < size; ++at) {
      results[at] = evaluator.value(kKind, a[at], b[at], c[at]);
    }
    std::copy_n(results.begin(), run.size, run.results);
  });
}

template <Kind... kKinds>
RunCode<float> vectorCodeAmong(Kind kind) {
  RunCode<float> code = runPlainly<float>;
  ((code = kind == kKinds ? runInVectors<kKinds> : code), ...);
  return code;
}

/// What attention and the usual layers spend their time in has a loop of its own.
template <typename T>
RunCode<T> codeFor(const Function& function) {
  if constexpr (std::is_same_v<T, float>) {
    using enum Function::Kind;
    if (!function.backward) {
      return vectorCodeAmong<Select, Add, Subtract, Multiply, Divide, Minimum, Maximum, Greater,
                             AtLeast, Less, And, SubtractFromScore, DivideWeight, Identity,
                             Exponential, Relu, Sigmoid, Tanh, Swish>(function.kind);
    }
  }
  return runPlainly<T>;
}

/// Gives contiguous runs of an operand, which it copies if it must.
template <typename T>
class RunReader {
 public:
  const T* read(const Plane<const T>& start, int64_t size) {
    if (start.columnStep == 1 || size == 1) {
      return start.data;
    }
    if (start.data != copied_ || size > copiedSize_) {
      if (start.columnStep == 0) {
        std::fill_n(copy_.begin(), size, *start.data);
      } else {
        for (int64_t at = 0; at < size; ++at) {
          copy_[at] = start.at(0, at);
        }
      }
      copied_ = start.data;
      copiedSize_ = size;
    }
    return copy_.data();
  }

 private:
  std::array<T, kLongestRun> copy_;
  const T* copied_ = nullptr;
  int64_t copiedSize_ = 0;
};

}  // namespace

template <typename T>
void applyFunction(const Function& function, const std::array<Plane<const T>, 3>& operands,
                   int64_t rows, int64_t columns, const Plane<T>& results) {
  const RunCode<T> code = codeFor<T>(function);
  const int arity = function.arity();
  std::array<RunReader<T>, 3> readers;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t first = 0; first < columns; first += kLongestRun) {
      Run<T> run{{}, &results.at(row, 0) + first, std::min(kLongestRun, columns - first)};
      for (int which = 0; which < 3; ++which) {
        run.operands[which] = which < arity
                                  ? readers[which].read(operands[which].from(row, first), run.size)
                                  : run.operands[0];
      }
      code(function, run);
    }
  }
}

template void applyFunction(const Function&, const std::array<Plane<const float>, 3>&, int64_t,
                            int64_t, const Plane<float>&);
template void applyFunction(const Function&, const std::array<Plane<const double>, 3>&, int64_t,
                            int64_t, const Plane<double>&);

}  // namespace anywarp::math::dnn
