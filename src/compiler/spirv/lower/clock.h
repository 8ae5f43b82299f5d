#pragma once

#include "compiler/spirv/shader_ir.h"

namespace anywarp::compiler::spirv {

/// In nanoseconds. Refuses the kernel if the device has no clock.
Expr readClock(llvm::IRBuilderBase& ir, const Traits& traits);

}  // namespace anywarp::compiler::spirv
