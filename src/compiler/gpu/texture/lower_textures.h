#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// Replaces the services for textures and surfaces by code that reads their descriptors. It needs
/// thread IR as lowering leaves it, where each use of a surface's address is in plain sight.
void lowerTextures(llvm::Function& function);

}  // namespace anywarp::compiler
