#pragma once

#include "compiler/spirv/shader_ir.h"

namespace anywarp::compiler::spirv {

/// Leaves no LLVM intrinsic, no arithmetic on halves, and only operations for which SPIR-V's result
/// is LLVM's. No pass that forms intrinsics may follow.
void lowerArithmetic(llvm::Function& kernel, const Traits& traits);

/// Whether an exact fma, quotient or root of that width has to be computed in integers.
bool needsSoftFma(const Traits& traits, unsigned width);

}  // namespace anywarp::compiler::spirv
