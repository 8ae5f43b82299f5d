#include "device/cpu/services/texture.h"

#include <algorithm>

#include "check/memory_map.h"
#include "support/error.h"
#include "support/settings.h"

namespace anywarp::cpu {
namespace {

struct alignas(32) Scratch {
  std::array<std::byte, 32> bytes;
};

constexpr Scratch kZeros{};
Scratch droppedWrites;

/// txq has a numbering of its own.
uint32_t numberOf(AddressMode mode) {
  constexpr std::array<uint32_t, 4> kNumbers{0, 3, 1, 4};
  return kNumbers[static_cast<uint32_t>(mode)];
}

}  // namespace

uint32_t queryTexture(const TextureDescriptor& texture, TextureProperty property, uint32_t level) {
  const TextureLevel& chosen = texture.levels[std::min(level, texture.levelCount - 1)];
  switch (property) {
    case TextureProperty::Width:
      return chosen.width;
    case TextureProperty::Height:
      return chosen.height;
    case TextureProperty::Depth:
      return texture.layered || texture.cubemap ? 1 : chosen.depth;
    case TextureProperty::ArraySize:
      return texture.layered ? chosen.depth / (texture.cubemap ? kCubeFaces : 1) : 0;
    case TextureProperty::LevelCount:
      return texture.levelCount > 1 ? texture.levelCount : 0;
    case TextureProperty::SampleCount:
      return 0;
    case TextureProperty::NormalizedCoordinates:
      return texture.normalizedCoordinates ? 1 : 0;
    case TextureProperty::FilterMode:
      return static_cast<uint32_t>(texture.filter);
    case TextureProperty::AddressModeX:
      return numberOf(texture.addressModes[0]);
    case TextureProperty::AddressModeY:
      return numberOf(texture.addressModes[1]);
    case TextureProperty::AddressModeZ:
      return numberOf(texture.addressModes[2]);
    case TextureProperty::LinearLayout:
      return texture.linearMemory ? 1 : 0;
  }
  throw InternalError("a kernel asks for an unknown property of a texture");
}

uint64_t locateInSurface(const TextureDescriptor& surface, std::array<int32_t, 3> place,
                         uint32_t bytes, SurfaceBounds bounds) {
  const TextureLevel& level = surface.levels[0];
  const int64_t rowBytes = int64_t{level.width} * surface.format.bytes();
  const std::array<int64_t, 3> last{rowBytes / bytes * bytes - bytes, level.height - 1,
                                    level.depth - 1};
  std::array<int64_t, 3> nearest{};
  for (size_t axis = 0; axis < place.size(); ++axis) {
    nearest[axis] = std::max<int64_t>(0, std::min<int64_t>(place[axis], last[axis]));
  }
  if (last[0] >= 0 && (bounds == SurfaceBounds::Clamp || std::ranges::equal(nearest, place))) {
    return level.address + nearest[2] * level.slicePitch + nearest[1] * level.rowPitch +
           nearest[0] / bytes * bytes;
  }
  if (settings().check) {
    check::memoryMap().admit(reinterpret_cast<uint64_t>(&kZeros), sizeof kZeros);
    check::memoryMap().admit(reinterpret_cast<uint64_t>(&droppedWrites), sizeof droppedWrites);
  }
  if (bounds == SurfaceBounds::ReadZero) {
    return reinterpret_cast<uint64_t>(&kZeros);
  }
  if (bounds == SurfaceBounds::DropWrite) {
    return reinterpret_cast<uint64_t>(&droppedWrites);
  }
  fail(Status::IllegalAddress,
       "an access of {} bytes at ({}, {}, {}) is outside a surface of {} bytes by {} by {}", bytes,
       place[0], place[1], place[2], rowBytes, level.height, level.depth);
}

}  // namespace anywarp::cpu
