#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace anywarp::ptx {

/// ISA 5.2. The opaque types are handles of 64 bits.
enum class Type : uint8_t {
  // clang-format off
  Pred,
  B1, B8, B16, B32, B64, B128,
  U2, U4, U8, U16, U32, U64, U16x2,
  S2, S4, S8, S16, S32, S64, S16x2,
  F16, F16x2, Bf16, Bf16x2, Tf32, F32, F32x2, F64, E4m3, E4m3x2, E5m2, E5m2x2,
  TexRef, SamplerRef, SurfRef,
  // clang-format on
};

enum class TypeKind : uint8_t { Predicate, Bits, Unsigned, Signed, Float, Opaque };

/// Names come without their dot.
std::optional<Type> typeNamed(std::string_view name);
std::string_view nameOf(Type type);

TypeKind kindOf(Type type);
uint32_t bitsOf(Type type);
/// One half of a packed pair; any other type itself.
Type elementOf(Type type);

inline uint32_t bytesOf(Type type) { return (bitsOf(type) + 7) / 8; }
inline bool isPacked(Type type) { return elementOf(type) != type; }
inline bool isSigned(Type type) { return kindOf(type) == TypeKind::Signed; }
inline bool isFloat(Type type) { return kindOf(type) == TypeKind::Float; }

enum class StateSpace : uint8_t { Generic, Reg, Param, Local, Shared, Global, Const };

/// Also takes the spellings with a sub-space, such as "shared::cta".
std::optional<StateSpace> stateSpaceNamed(std::string_view name);
std::string_view nameOf(StateSpace space);

}  // namespace anywarp::ptx
