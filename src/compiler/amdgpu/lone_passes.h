#pragma once

#include "compiler/ir/back_end.h"

namespace anywarp::compiler::amdgpu {

/// The passes of this folder. Their names end in the target that they run for.
std::span<const LonePass> lonePasses();

}  // namespace anywarp::compiler::amdgpu
