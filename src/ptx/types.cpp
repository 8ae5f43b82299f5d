#include "ptx/types.h"

#include <algorithm>
#include <array>

namespace anywarp::ptx {
namespace {

struct TypeInfo {
  std::string_view name;
  uint32_t bits;
  TypeKind kind;
  Type element;
};

// In the order of Type.
constexpr std::array kTypes = std::to_array<TypeInfo>({
    {"pred", 1, TypeKind::Predicate, Type::Pred},
    {"b1", 1, TypeKind::Bits, Type::B1},
    {"b8", 8, TypeKind::Bits, Type::B8},
    {"b16", 16, TypeKind::Bits, Type::B16},
    {"b32", 32, TypeKind::Bits, Type::B32},
    {"b64", 64, TypeKind::Bits, Type::B64},
    {"b128", 128, TypeKind::Bits, Type::B128},
    {"u2", 2, TypeKind::Unsigned, Type::U2},
    {"u4", 4, TypeKind::Unsigned, Type::U4},
    {"u8", 8, TypeKind::Unsigned, Type::U8},
    {"u16", 16, TypeKind::Unsigned, Type::U16},
    {"u32", 32, TypeKind::Unsigned, Type::U32},
    {"u64", 64, TypeKind::Unsigned, Type::U64},
    {"u16x2", 32, TypeKind::Unsigned, Type::U16},
    {"s2", 2, TypeKind::Signed, Type::S2},
    {"s4", 4, TypeKind::Signed, Type::S4},
    {"s8", 8, TypeKind::Signed, Type::S8},
    {"s16", 16, TypeKind::Signed, Type::S16},
    {"s32", 32, TypeKind::Signed, Type::S32},
    {"s64", 64, TypeKind::Signed, Type::S64},
    {"s16x2", 32, TypeKind::Signed, Type::S16},
    {"f16", 16, TypeKind::Float, Type::F16},
    {"f16x2", 32, TypeKind::Float, Type::F16},
    {"bf16", 16, TypeKind::Float, Type::Bf16},
    {"bf16x2", 32, TypeKind::Float, Type::Bf16},
    {"tf32", 32, TypeKind::Float, Type::Tf32},
    {"f32", 32, TypeKind::Float, Type::F32},
    {"f32x2", 64, TypeKind::Float, Type::F32},
    {"f64", 64, TypeKind::Float, Type::F64},
    {"e4m3", 8, TypeKind::Float, Type::E4m3},
    {"e4m3x2", 16, TypeKind::Float, Type::E4m3},
    {"e5m2", 8, TypeKind::Float, Type::E5m2},
    {"e5m2x2", 16, TypeKind::Float, Type::E5m2},
    {"texref", 64, TypeKind::Opaque, Type::TexRef},
    {"samplerref", 64, TypeKind::Opaque, Type::SamplerRef},
    {"surfref", 64, TypeKind::Opaque, Type::SurfRef},
});
static_assert(kTypes.size() == static_cast<size_t>(Type::SurfRef) + 1);

struct SpaceName {
  std::string_view name;
  StateSpace space;
};

// A block's shared addresses are among those of its cluster.
constexpr std::array kSpaces = std::to_array<SpaceName>({
    {"global", StateSpace::Global},
    {"shared", StateSpace::Shared},
    {"param", StateSpace::Param},
    {"local", StateSpace::Local},
    {"const", StateSpace::Const},
    {"reg", StateSpace::Reg},
    {"shared::cta", StateSpace::Shared},
    {"shared::cluster", StateSpace::Shared},
    {"param::entry", StateSpace::Param},
    {"param::func", StateSpace::Param},
});

const TypeInfo& infoOf(Type type) { return kTypes[static_cast<size_t>(type)]; }

}  // namespace

std::optional<Type> typeNamed(std::string_view name) {
  const auto* found = std::ranges::find(kTypes, name, &TypeInfo::name);
  if (found == kTypes.end()) {
    return std::nullopt;
  }
  return static_cast<Type>(found - kTypes.begin());
}

std::string_view nameOf(Type type) { return infoOf(type).name; }
TypeKind kindOf(Type type) { return infoOf(type).kind; }
uint32_t bitsOf(Type type) { return infoOf(type).bits; }
Type elementOf(Type type) { return infoOf(type).element; }

std::optional<StateSpace> stateSpaceNamed(std::string_view name) {
  const auto* found = std::ranges::find(kSpaces, name, &SpaceName::name);
  return found != kSpaces.end() ? std::optional(found->space) : std::nullopt;
}

std::string_view nameOf(StateSpace space) {
  const auto* found = std::ranges::find(kSpaces, space, &SpaceName::space);
  return found != kSpaces.end() ? found->name : "generic";
}

}  // namespace anywarp::ptx
