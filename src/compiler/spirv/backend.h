#pragma once

#include "compiler/ir/back_end.h"

namespace anywarp::compiler {

/// Its kernels' code is an encoded vulkan::Program.
extern const BackEnd kSpirvBackEnd;

}  // namespace anywarp::compiler
