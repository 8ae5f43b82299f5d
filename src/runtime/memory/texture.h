// Texture and surface objects. A handle is the device address of a descriptor.
#pragma once

#include <memory>
#include <span>

#include "protocol/texture.h"
#include "runtime/memory/array.h"

namespace anywarp {

/// The part of an array's levels and layers that a texture sees.
struct TextureWindow {
  uint32_t firstLevel = 0;
  uint32_t lastLevel = UINT32_MAX;
  uint32_t firstLayer = 0;
  uint32_t lastLayer = UINT32_MAX;
};

/// These two leave the sampling fields at their defaults.
TextureDescriptor describeArrays(std::span<const std::shared_ptr<Array>> levels,
                                 const TextureWindow& window);
/// A `height` of 0 means one dimension.
TextureDescriptor describeLinearMemory(Address address, TexelFormat format, uint64_t width,
                                       uint64_t height, uint64_t pitch);

/// Puts the descriptor where kernels can read it.
std::shared_ptr<DeviceBuffer> uploadDescriptor(Context& context,
                                               const TextureDescriptor& descriptor);

}  // namespace anywarp
