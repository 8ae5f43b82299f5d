// What kernels share with the host of math/type.h.
#pragma once

#include <cstdint>

namespace anywarp::math {

/// C32 is a pair of F32. The first four are the precisions of BLAS, in its order.
/// Of the kernels, only those of scaled products take the 8-bit floats, E4M3 and E5M2.
// clang-format off
enum class Type : uint8_t {
  F32, F64, C32, C64, F16, BF16, I8, U8, I32, I64, C16, CB16, CI8, E4M3, E5M2,
};
// clang-format on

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

constexpr bool is8BitFloat(Type type) { return type == Type::E4M3 || type == Type::E5M2; }

/// The greatest finite number of such a type.
constexpr float greatestOf8Bits(Type type) { return type == Type::E4M3 ? 448 : 57344; }

}  // namespace anywarp::math
