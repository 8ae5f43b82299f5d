#pragma once

#include "compiler/gpu/texture/descriptor.h"

namespace anywarp::compiler {

/// The code for Service::FetchTexture, by the rules of the CUDA C++ Programming Guide's "Texture
/// Fetching". `fetch` is the generic address of the TextureFetch. Levels, corners and channels are
/// loops, so that each step stands once in the code.
void emitTextureFetch(const Descriptor& texture, TextureAccess access, Expr fetch);

}  // namespace anywarp::compiler
