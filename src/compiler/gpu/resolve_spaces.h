#pragma once

#include "compiler/gpu/flatten_pointers.h"
#include "compiler/ir/validate.h"

namespace anywarp::compiler {

/// Gives each access to a generic address a space, or a branch to one access for each that it may
/// have, and turns global addresses into the device's, as DeviceAddresses does. Afterwards accesses
/// are to kBufferSpace, kSharedSpace and kLocalArray, and loads and stores are of integers.
void resolveSpaces(llvm::Function& kernel, const MemoryUse& use, bool scattered);

extern const Form kResolvedSpaces;

}  // namespace anywarp::compiler
