#pragma once

#include <cmath>

#ifndef EITHER_SIDE
#define EITHER_SIDE
#endif

inline constexpr int kMathFunctions = 16;

template <typename Real>
EITHER_SIDE void evaluateMath(Real x, Real y, Real* out) {
  for (const Real value :
       {std::sin(x), std::cos(x), std::tan(x), std::atan2(x, y), std::exp(x), std::expm1(x),
        std::log(x), std::log1p(x), std::pow(x, y), std::cbrt(x), std::hypot(x, y), std::fmod(x, y),
        std::round(x), std::erf(x), std::tanh(x), std::asinh(x)}) {
    *out++ = value;
  }
}
