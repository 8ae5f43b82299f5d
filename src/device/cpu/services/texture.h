// The services for textures and surfaces.
#pragma once

#include "protocol/texture.h"

namespace anywarp::cpu {

inline constexpr uint32_t kCubeFaces = 6;

/// Sets `fetch.result`, by the rules of the CUDA C++ Programming Guide's "Texture Fetching".
void fetchTexture(const TextureDescriptor& texture, TextureAccess access, TextureFetch& fetch);

uint32_t queryTexture(const TextureDescriptor& texture, TextureProperty property, uint32_t level);

/// The address for an access of at most 32 bytes. Throws Error where `bounds` asks for a trap.
uint64_t locateInSurface(const TextureDescriptor& surface, std::array<int32_t, 3> place,
                         uint32_t bytes, SurfaceBounds bounds);

}  // namespace anywarp::cpu
