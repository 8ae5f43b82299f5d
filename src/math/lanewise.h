// Arithmetic for code that works on a problem in each lane. On the host a real number R is a SIMD
// vector, and a comparison gives a mask. In a CUDA kernel it is one thread's number.
#pragma once

#include <limits>
#include <type_traits>

#ifdef __CUDACC__
#define ANYWARP_LANES __device__ __forceinline__
#else
#define ANYWARP_LANES __attribute__((always_inline)) inline
#endif

namespace anywarp::math::lanewise {

#ifdef __CUDACC__

template <typename R>
using ScalarOf = R;

template <typename R>
inline constexpr int kLanesOf = 1;

template <typename R>
ANYWARP_LANES R laneOf(R x, int /*lane*/) {
  return x;
}
template <typename R>
ANYWARP_LANES void setLane(R& x, int /*lane*/, std::type_identity_t<R> value) {
  x = value;
}
ANYWARP_LANES bool anyLane(bool mask) { return mask; }
template <typename R>
ANYWARP_LANES R leastLane(R x) {
  return x;
}
template <typename R>
ANYWARP_LANES R magnitude(R x) {
  return fabs(x);
}
template <typename R>
ANYWARP_LANES R squareRoot(R x) {
  return sqrt(x);
}
/// Drops the fraction of a positive, normal number.
ANYWARP_LANES float powerOfTwoBelow(float x) {
  return __int_as_float(__float_as_int(x) & 0x7f800000);
}
ANYWARP_LANES double powerOfTwoBelow(double x) {
  return __hiloint2double(__double2hiint(x) & 0x7ff00000, 0);
}
/// Halves the count of numbers between two positive ones.
ANYWARP_LANES float halfwayInBits(float low, float high) {
  const int one = __float_as_int(low);
  return __int_as_float(one + ((__float_as_int(high) - one) >> 1));
}
ANYWARP_LANES double halfwayInBits(double low, double high) {
  const long long one = __double_as_longlong(low);
  const long long other = __double_as_longlong(high);
  return __longlong_as_double(one + ((other - one) >> 1));
}

#else

template <typename R>
constexpr auto scalarLike(R x) {
  if constexpr (std::is_arithmetic_v<R>) {
    return x;
  } else {
    return x[0];
  }
}
template <typename R>
using ScalarOf = decltype(scalarLike(R{}));

template <typename R>
inline constexpr int kLanesOf = sizeof(R) / sizeof(ScalarOf<R>);

template <typename R>
ANYWARP_LANES ScalarOf<R> laneOf(R x, int lane) {
  return x[lane];
}
template <typename R>
ANYWARP_LANES void setLane(R& x, int lane, ScalarOf<R> value) {
  x[lane] = value;
}
template <typename Mask>
ANYWARP_LANES bool anyLane(Mask mask) {
  return __builtin_reduce_or(mask) != 0;
}
template <typename R>
ANYWARP_LANES auto leastLane(R x) {
  return __builtin_reduce_min(__builtin_convertvector(x, decltype(R{} < x)));
}
template <typename R>
ANYWARP_LANES R magnitude(R x) {
  return __builtin_elementwise_abs(x);
}
template <typename R>
ANYWARP_LANES R squareRoot(R x) {
  return __builtin_elementwise_sqrt(x);
}
template <typename R>
ANYWARP_LANES R powerOfTwoBelow(R x) {
  using Bits = decltype(R{} < x);
  const R exponent = R{} + std::numeric_limits<ScalarOf<R>>::infinity();
  return __builtin_bit_cast(R, __builtin_bit_cast(Bits, x) & __builtin_bit_cast(Bits, exponent));
}
template <typename R>
ANYWARP_LANES R halfwayInBits(R low, R high) {
  using Bits = decltype(low < high);
  const Bits one = __builtin_bit_cast(Bits, low);
  return __builtin_bit_cast(R, one + ((__builtin_bit_cast(Bits, high) - one) >> 1));
}

#endif

template <typename R>
ANYWARP_LANES R everyLane(double value) {
  return R{} + static_cast<ScalarOf<R>>(value);
}
template <typename R>
ANYWARP_LANES R larger(R a, R b) {
  return a > b ? a : b;
}
template <typename R>
ANYWARP_LANES R smaller(R a, R b) {
  return a < b ? a : b;
}

/// An element E is an R or a Complex<R>.
template <typename R>
struct Complex {
  R real;
  R imaginary{};

  friend ANYWARP_LANES Complex operator+(Complex a, Complex b) {
    return {a.real + b.real, a.imaginary + b.imaginary};
  }
  friend ANYWARP_LANES Complex operator-(Complex a, Complex b) {
    return {a.real - b.real, a.imaginary - b.imaginary};
  }
  friend ANYWARP_LANES Complex operator*(Complex a, R b) { return {a.real * b, a.imaginary * b}; }
  friend ANYWARP_LANES Complex operator*(Complex a, Complex b) {
    return {a.real * b.real - a.imaginary * b.imaginary,
            a.real * b.imaginary + a.imaginary * b.real};
  }
};

template <typename R>
ANYWARP_LANES Complex<R> partsOf(R x) {
  return {x};
}
template <typename R>
ANYWARP_LANES Complex<R> partsOf(Complex<R> x) {
  return x;
}
template <typename R>
ANYWARP_LANES R conjugate(R x) {
  return x;
}
template <typename R>
ANYWARP_LANES Complex<R> conjugate(Complex<R> x) {
  return {x.real, -x.imaginary};
}

template <typename E>
using RealOf = decltype(partsOf(E{}).real);

template <typename E>
ANYWARP_LANES RealOf<E> squaredMagnitude(E x) {
  return partsOf(x * conjugate(x)).real;
}

}  // namespace anywarp::math::lanewise
