// Textures and surfaces. The runtime writes a TextureDescriptor into device memory, and its address
// is the object's handle. A surface is a descriptor whose sampling fields go unused.
#pragma once

#include <array>
#include <cstdint>

namespace anywarp {

enum class ChannelKind : uint32_t { Unsigned, Signed, Float, UnsignedNormalized, SignedNormalized };

struct TexelFormat {
  ChannelKind kind = ChannelKind::Unsigned;
  uint32_t channelBytes = 0;
  uint32_t channels = 0;

  uint32_t bytes() const { return channelBytes * channels; }
};

enum class AddressMode : uint32_t { Wrap, Clamp, Mirror, Border };  // in CUDA's order
enum class FilterMode : uint32_t { Point, Linear };

struct TextureLevel {
  uint64_t address = 0;
  uint64_t rowPitch = 0;
  uint64_t slicePitch = 0;  // also between layers, and between a cubemap's faces
  uint32_t width = 1;
  uint32_t height = 1;
  uint32_t depth = 1;  // or the layers, times 6 for a cubemap
};

inline constexpr uint32_t kMaxTextureLevels = 18;

struct TextureDescriptor {
  /// Integers that the program reads as normalized floats have a normalized kind here.
  TexelFormat format;
  bool layered = false;
  bool cubemap = false;
  bool linearMemory = false;  // a one-dimensional buffer: no filter, and zeros outside it
  bool normalizedCoordinates = false;
  bool srgb = false;
  FilterMode filter = FilterMode::Point;
  FilterMode levelFilter = FilterMode::Point;
  /// As the program gave them. Without normalized coordinates, Wrap and Mirror act as Clamp.
  std::array<AddressMode, 3> addressModes{};
  std::array<float, 4> borderColor{};
  float levelBias = 0;
  float minLevel = 0;
  float maxLevel = 0;
  uint32_t levelCount = 1;
  std::array<TextureLevel, kMaxTextureLevels> levels;
};

/// What an instruction asks of a texture. It is a constant, passed as one 64-bit word.
struct TextureAccess {
  enum class Level : uint8_t { Base, Explicit, Gradient };
  static constexpr uint8_t kNoGather = 0xff;

  uint8_t dimensions = 1;  // 3 for a cubemap
  bool layered = false;
  bool cubemap = false;
  bool integerCoordinates = false;  // and an integer level
  Level level = Level::Base;
  uint8_t gatheredChannel = kNoGather;  // tld4
  bool compares = false;
  uint8_t unused = 0;
};

/// The operands of a fetch, in the thread's local memory. Only those that it has need be set.
struct TextureFetch {
  std::array<uint32_t, 4> result;
  std::array<uint32_t, 3> coordinates;  // floats, or signed integers
  uint32_t layer;
  uint32_t level;    // like a coordinate
  uint32_t offsets;  // a signed byte for each axis; always set
  float reference;   // for a comparison
  std::array<std::array<float, 3>, 2> gradients;
};

/// txq and suq.
enum class TextureProperty : uint32_t {
  Width,
  Height,
  Depth,
  ArraySize,
  LevelCount,
  SampleCount,
  NormalizedCoordinates,
  FilterMode,
  AddressModeX,
  AddressModeY,
  AddressModeZ,
  LinearLayout,
};

/// What becomes of a surface access that is out of range.
enum class SurfaceBounds : uint32_t { Trap, Clamp, ReadZero, DropWrite };

}  // namespace anywarp
