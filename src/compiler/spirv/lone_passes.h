#pragma once

#include "compiler/ir/back_end.h"

namespace anywarp::compiler::spirv {

/// The passes of this folder, for a device with the default Traits, which has few features.
std::span<const LonePass> lonePasses();

}  // namespace anywarp::compiler::spirv
