// The types of elements. Operations take them at run time, so four precisions are one function.
#pragma once

#include <complex>
#include <cstdint>
#include <limits>

#include "support/error.h"

namespace anywarp::math {

/// C32 is a pair of F32. The first four are the precisions of BLAS, in its order.
enum class Type : uint8_t { F32, F64, C32, C64, F16, BF16, I8, U8, I32, I64, C16, CB16, CI8 };

inline constexpr std::complex<double> kNotANumber{std::numeric_limits<double>::quiet_NaN(),
                                                  std::numeric_limits<double>::quiet_NaN()};

constexpr bool isBlasType(Type type) { return type <= Type::C64; }

/// The type of a complex number's parts. A real type is its own.
constexpr Type realOf(Type type) {
  switch (type) {
    case Type::C32:
      return Type::F32;
    case Type::C64:
      return Type::F64;
    case Type::C16:
      return Type::F16;
    case Type::CB16:
      return Type::BF16;
    case Type::CI8:
      return Type::I8;
    default:
      return type;
  }
}

constexpr bool isComplex(Type type) { return realOf(type) != type; }

constexpr bool isInteger(Type type) {
  return realOf(type) >= Type::I8 && realOf(type) <= Type::I64;
}

constexpr int64_t sizeOf(Type type) {
  const int64_t parts = isComplex(type) ? 2 : 1;
  switch (realOf(type)) {
    case Type::I8:
    case Type::U8:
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
