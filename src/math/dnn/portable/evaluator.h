#pragma once

#include <algorithm>
#include <numbers>

#include "math/dnn/portable/exponentials.h"
#include "math/dnn/portable/function.h"

namespace anywarp::math::dnn {

/// A function's settings in the type of its arithmetic. The caller gives the kind, as a constant.
template <typename T>
class Evaluator {
 public:
  using Kind = Function::Kind;

  explicit Evaluator(const Function& function)
      : coefficient_(function.coefficient),
        least_(function.least),
        greatest_(function.greatest),
        propagatesNan_(function.propagatesNan) {}

  ANYWARP_LANES T value(Kind kind, T a, T b, T c) const {
    if (kind == Kind::Select) {
      return c != 0 ? a : b;
    }
    if (kind < Kind::Identity) {
      return ofTwo(kind, a, b);
    }
    return kind < Kind::Relu ? ofOne(kind, a) : activation(kind, a);
  }

  ANYWARP_LANES T slope(Kind kind, T x) const {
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

  static ANYWARP_LANES T normalShare(T x) { return std::erfc(-x / std::numbers::sqrt2_v<T>) / 2; }
  static ANYWARP_LANES T geluGate(T x) {
    return logistic(kGeluSlope * x * (1 + kGeluCubic * x * x));
  }

  static ANYWARP_LANES T remainderOf(T a, T b) {
#ifdef __CUDACC__
    // CUDA's fmod of doubles passes through subnormals, which a device may flush.
    const T divisor = fabs(b);
    T rest = isfinite(a) && divisor > 0 ? fabs(a) : NAN;
    while (rest >= divisor) {
      const T multiple = ldexp(divisor, ilogb(rest) - ilogb(divisor));
      rest -= multiple > rest ? multiple / 2 : multiple;
    }
    return copysign(rest, a);
#else
    return std::fmod(a, b);
#endif
  }

  ANYWARP_LANES T ofTwo(Kind kind, T a, T b) const {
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
        return remainderOf(a, b);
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

  ANYWARP_LANES T ofOne(Kind kind, T a) const {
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

  ANYWARP_LANES T activation(Kind kind, T a) const {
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

  ANYWARP_LANES T leak(T below) const { return coefficient_ == 0 ? 0 : coefficient_ * below; }

  T coefficient_;
  T least_;
  T greatest_;
  bool propagatesNan_;
};

}  // namespace anywarp::math::dnn
