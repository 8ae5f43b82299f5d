// The types of elements. Operations take them at run time, so four precisions are one function.
#pragma once

#include <complex>
#include <cstdint>
#include <limits>

#include "math/element_type.h"
#include "support/error.h"

namespace anywarp::math {

inline constexpr std::complex<double> kNotANumber{std::numeric_limits<double>::quiet_NaN(),
                                                  std::numeric_limits<double>::quiet_NaN()};

constexpr bool isBlasType(Type type) { return type <= Type::C64; }

constexpr bool isComplex(Type type) { return realOf(type) != type; }

constexpr bool isInteger(Type type) {
  return realOf(type) >= Type::I8 && realOf(type) <= Type::I64;
}

constexpr int64_t sizeOf(Type type) {
  const int64_t parts = isComplex(type) ? 2 : 1;
  switch (realOf(type)) {
    case Type::I8:
    case Type::U8:
    case Type::E4M3:
    case Type::E5M2:
      return parts;
    case Type::F16:
    case Type::BF16:
      return parts * 2;
    case Type::F32:
    case Type::I32:
      return parts * 4;
    default:
      return parts * 8;
  }
}

/// The narrowest precision of BLAS that holds every value of the type.
constexpr Type arithmeticOf(Type type) {
  if (isBlasType(type)) {
    return type;
  }
  if (isComplex(type)) {
    return Type::C32;
  }
  return sizeOf(type) <= 2 ? Type::F32 : Type::F64;
}

/// Calls `function` with a zero of the C++ type, for the loops that BLAS does not have.
template <typename Function>
decltype(auto) withBlasType(Type type, const Function& function) {
  switch (type) {
    case Type::F32:
      return function(float{});
    case Type::F64:
      return function(double{});
    case Type::C32:
      return function(std::complex<float>{});
    default:
      require(type == Type::C64, "the type is one of BLAS");
      return function(std::complex<double>{});
  }
}

template <typename T>
T conjugateIf(bool wanted, T value) {
  if constexpr (requires { value.imag(); }) {
    return wanted ? std::conj(value) : value;
  } else {
    return value;
  }
}

}  // namespace anywarp::math
