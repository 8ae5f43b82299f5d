#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "device/cpu/services/texture.h"

namespace anywarp::cpu {
namespace {

/// The bits of floats, or integers if the format's are not normalized.
using Texel = std::array<uint32_t, 4>;
using Point = std::array<float, 3>;
using Indices = std::array<int64_t, 3>;

/// A filter's weights have eight bits of fraction.
constexpr int64_t kWeightOne = 256;

float asFloat(uint32_t bits) { return std::bit_cast<float>(bits); }
uint32_t bitsOf(float value) { return std::bit_cast<uint32_t>(value); }

template <typename Value>
Value load(uint64_t address) {
  Value value;
  std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
  return value;
}

/// NaN counts as 0.
int64_t floorOf(double value) {
  constexpr double kLimit = 0x1p48;
  value = std::isnan(value) ? 0 : std::clamp(value, -kLimit, kLimit);
  const auto truncated = static_cast<int64_t>(value);
  return truncated - (static_cast<double>(truncated) > value ? 1 : 0);
}

uint32_t decodeChannel(const TexelFormat& format, uint64_t address) {
  if (format.channelBytes == 4) {
    return load<uint32_t>(address);
  }
  const bool narrow = format.channelBytes == 1;
  const uint32_t zeroExtended = narrow ? load<uint8_t>(address) : load<uint16_t>(address);
  const int32_t signExtended = narrow ? load<int8_t>(address) : load<int16_t>(address);
  switch (format.kind) {
    case ChannelKind::Unsigned:
      return zeroExtended;
    case ChannelKind::Signed:
      return signExtended;
    case ChannelKind::UnsignedNormalized:
      return bitsOf(static_cast<float>(zeroExtended) / (narrow ? 255.0F : 65535.0F));
    case ChannelKind::SignedNormalized:
      return bitsOf(
          std::max(-1.0F, static_cast<float>(signExtended) / (narrow ? 127.0F : 32767.0F)));
    default:
      return bitsOf(load<_Float16>(address));
  }
}

float linearFromSrgb(float value) {
  return value <= 0.04045F ? value / 12.92F : std::pow((value + 0.055F) / 1.055F, 2.4F);
}

void addWeighted(Texel& sum, const Texel& texel, float weight) {
  for (size_t channel = 0; channel < sum.size(); ++channel) {
    sum[channel] = bitsOf(asFloat(sum[channel]) + weight * asFloat(texel[channel]));
  }
}

/// One fetch. A cubemap's is first turned into a fetch from a layer.
template <uint32_t kDimensions>
class Sampler {
 public:
  Sampler(const TextureDescriptor& texture, TextureAccess access, const TextureFetch& fetch)
      : texture_(texture),
        access_(access),
        fetch_(fetch),
        normalized_(access.cubemap || (texture.normalizedCoordinates && !texture.linearMemory &&
                                       !access.integerCoordinates)) {
    const uint32_t faces = access.cubemap ? kCubeFaces : 1;
    if (access.layered) {
      const uint32_t layers = std::max(texture.levels[0].depth / faces, 1U);
      slice_ = std::min(fetch.layer, layers - 1) * faces;
    }
    for (uint32_t axis = 0; axis < kDimensions; ++axis) {
      point_[axis] = asFloat(fetch.coordinates[axis]);
    }
    if (access.cubemap) {
      point_[2] = asFloat(fetch.coordinates[2]);
      projectOntoFace();
    }
  }

  Texel sample() const {
    if (access_.gatheredChannel != TextureAccess::kNoGather) {
      return gather();
    }
    if (texture_.levelCount == 1) {
      return sampleLevel(texture_.levels[0]);
    }
    const int64_t level = floorOf(levelOfDetail() * kWeightOne + 0.5);
    if (texture_.levelFilter == FilterMode::Point || !holdsFloats() || level % kWeightOne == 0) {
      return sampleLevel(texture_.levels[(level + kWeightOne / 2) / kWeightOne]);
    }
    const float weight = static_cast<float>(level % kWeightOne) / kWeightOne;
    Texel blend{};
    addWeighted(blend, sampleLevel(texture_.levels[level / kWeightOne]), 1 - weight);
    addWeighted(blend, sampleLevel(texture_.levels[level / kWeightOne + 1]), weight);
    return blend;
  }

 private:
  /// The texels that a linear filter reads start at `first`; the weights are those of the others.
  struct Footprint {
    Indices first{};
    Point weights{};
  };

  bool holdsFloats() const {
    return texture_.format.kind != ChannelKind::Unsigned &&
           texture_.format.kind != ChannelKind::Signed;
  }

  static uint32_t sizeOf(const TextureLevel& level, uint32_t axis) {
    return std::array{level.width, level.height, level.depth}[axis];
  }

  int64_t offsetOf(uint32_t axis) const { return static_cast<int8_t>(fetch_.offsets >> 8 * axis); }

  void projectOntoFace() {
    const auto [x, y, z] = point_;
    uint32_t axis = 0;
    if (std::abs(z) >= std::max(std::abs(x), std::abs(y))) {
      axis = 2;
    } else if (std::abs(y) >= std::abs(x)) {
      axis = 1;
    }
    const uint32_t face = 2 * axis + (point_[axis] < 0 ? 1 : 0);
    const std::array<std::array<float, 2>, kCubeFaces> minorAxes{
        {{-z, -y}, {z, -y}, {x, z}, {x, -z}, {x, -y}, {-x, -y}}};
    majorAxis_ = axis;
    major_ = std::abs(point_[axis]);
    point_ = {(minorAxes[face][0] / major_ + 1) / 2, (minorAxes[face][1] / major_ + 1) / 2, 0};
    slice_ += face;
  }

  /// How many texels of level 0 one step along a gradient covers.
  float lengthOf(const Point& gradient) const {
    const TextureLevel& base = texture_.levels[0];
    float squares = 0;
    for (uint32_t axis = 0; axis < access_.dimensions; ++axis) {
      float texels = gradient[axis] * (normalized_ ? sizeOf(base, axis) : 1);
      if (access_.cubemap) {
        // The derivative of the projection.
        const float slope =
            asFloat(fetch_.coordinates[axis]) / asFloat(fetch_.coordinates[majorAxis_]);
        texels = (gradient[axis] - slope * gradient[majorAxis_]) / (2 * major_) * base.width;
      }
      squares += texels * texels;
    }
    return std::sqrt(squares);
  }

  float levelOfDetail() const {
    float level = 0;
    if (access_.level == TextureAccess::Level::Base) {
      return level;
    }
    if (access_.level == TextureAccess::Level::Gradient) {
      level = std::log2(std::max(lengthOf(fetch_.gradients[0]), lengthOf(fetch_.gradients[1])));
    } else if (access_.integerCoordinates) {
      level = static_cast<float>(static_cast<int32_t>(fetch_.level));
    } else {
      level = asFloat(fetch_.level);
    }
    level = std::fmin(std::fmax(level + texture_.levelBias, texture_.minLevel), texture_.maxLevel);
    return std::clamp(level, 0.0F, static_cast<float>(texture_.levelCount - 1));
  }

  /// In texels.
  float positionOn(const TextureLevel& level, uint32_t axis) const {
    return normalized_ ? point_[axis] * sizeOf(level, axis) : point_[axis];
  }

  Footprint footprintOn(const TextureLevel& level) const {
    Footprint footprint;
    for (uint32_t axis = 0; axis < kDimensions; ++axis) {
      const int64_t fixed = floorOf((positionOn(level, axis) - 0.5) * kWeightOne + 0.5);
      const int64_t fraction = fixed & (kWeightOne - 1);
      footprint.first[axis] = (fixed - fraction) / kWeightOne + offsetOf(axis);
      footprint.weights[axis] = static_cast<float>(fraction) / kWeightOne;
    }
    return footprint;
  }

  Texel sampleLevel(const TextureLevel& level) const {
    if (texture_.filter == FilterMode::Linear && holdsFloats() && !access_.integerCoordinates &&
        !texture_.linearMemory) {
      return filter(level);
    }
    Indices indices{};
    for (uint32_t axis = 0; axis < kDimensions; ++axis) {
      indices[axis] = offsetOf(axis) + (access_.integerCoordinates
                                            ? static_cast<int32_t>(fetch_.coordinates[axis])
                                            : floorOf(positionOn(level, axis)));
    }
    return texelAt(level, indices);
  }

  Texel filter(const TextureLevel& level) const {
    const Footprint footprint = footprintOn(level);
    Texel sum{};
#pragma unroll
    for (uint32_t corner = 0; corner < 1U << kDimensions; ++corner) {
      Indices indices = footprint.first;
      float weight = 1;
      for (uint32_t axis = 0; axis < kDimensions; ++axis) {
        const bool far = (corner >> axis & 1) != 0;
        indices[axis] += far ? 1 : 0;
        weight *= far ? footprint.weights[axis] : 1 - footprint.weights[axis];
      }
      // A neighbour that has no weight must not spread its NaN or infinity.
      if (weight != 0) {
        addWeighted(sum, texelAt(level, indices), weight);
      }
    }
    return sum;
  }

  /// Counter-clockwise from the lower left, where y grows downwards.
  Texel gather() const {
    const Indices first = footprintOn(texture_.levels[0]).first;
    const uint32_t channel = access_.compares ? 0 : access_.gatheredChannel;
    const auto at = [&](int64_t right, int64_t down) {
      return texelAt(texture_.levels[0], {first[0] + right, first[1] + down, 0})[channel];
    };
    return {at(0, 1), at(1, 1), at(1, 0), at(0, 0)};
  }

  /// Brings an index into range. Returns false if it is on the border.
  bool resolve(int64_t& index, int64_t size, uint32_t axis) const {
    if (index >= 0 && index < size) {
      return true;
    }
    const AddressMode mode = access_.cubemap ? AddressMode::Clamp : texture_.addressModes[axis];
    if (mode == AddressMode::Border || texture_.linearMemory) {
      return false;
    }
    if (mode == AddressMode::Clamp || !normalized_) {
      index = std::clamp<int64_t>(index, 0, size - 1);
      return true;
    }
    const int64_t period = mode == AddressMode::Wrap ? size : 2 * size;
    index = (index % period + period) % period;
    index = index < size ? index : period - 1 - index;
    return true;
  }

  Texel texelAt(const TextureLevel& level, Indices indices) const {
    bool inside = true;
    for (uint32_t axis = 0; axis < kDimensions; ++axis) {
      inside = inside && resolve(indices[axis], sizeOf(level, axis), axis);
    }
    Texel texel = inside
                      ? decode(level.address + (slice_ + indices[2]) * level.slicePitch +
                               indices[1] * level.rowPitch + indices[0] * texture_.format.bytes())
                      : border();
    if (access_.compares) {
      texel.fill(bitsOf(fetch_.reference <= asFloat(texel[0]) ? 1 : 0));
    }
    return texel;
  }

  Texel border() const {
    return texture_.linearMemory ? Texel{} : std::bit_cast<Texel>(texture_.borderColor);
  }

  Texel decode(uint64_t address) const {
    const TexelFormat& format = texture_.format;
    Texel texel{0, 0, 0, holdsFloats() ? bitsOf(1) : 1};
#pragma unroll
    for (uint32_t channel = 0; channel < texel.size(); ++channel) {
      if (channel >= format.channels) {
        break;
      }
      texel[channel] = decodeChannel(format, address + channel * format.channelBytes);
      if (texture_.srgb && format.kind == ChannelKind::UnsignedNormalized && channel < 3) {
        texel[channel] = bitsOf(linearFromSrgb(asFloat(texel[channel])));
      }
    }
    return texel;
  }

  const TextureDescriptor& texture_;
  TextureAccess access_;
  const TextureFetch& fetch_;
  bool normalized_;
  Point point_{};
  uint32_t slice_ = 0;
  uint32_t majorAxis_ = 0;
  float major_ = 1;
};

/// Flattened, a sampler lives in registers.
template <uint32_t kDimensions>
[[gnu::flatten]] Texel sample(const TextureDescriptor& texture, TextureAccess access,
                              const TextureFetch& fetch) {
  return Sampler<kDimensions>(texture, access, fetch).sample();
}

}  // namespace

void fetchTexture(const TextureDescriptor& texture, TextureAccess access, TextureFetch& fetch) {
  constexpr std::array kSamplers{sample<1>, sample<2>, sample<3>};
  fetch.result = kSamplers[access.cubemap ? 1 : access.dimensions - 1](texture, access, fetch);
}

}  // namespace anywarp::cpu
