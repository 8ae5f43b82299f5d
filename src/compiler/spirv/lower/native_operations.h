// Both passes need thread IR in SSA form, whose operations have not been inlined.
#pragma once

#include "compiler/spirv/shader_ir.h"

namespace anywarp::compiler::spirv {

/// Replaces the calls to operations that the device has, or that a GPU does better another way.
void useNativeOperations(llvm::Module& module, const Traits& traits, bool flushesFloats);

/// On a device that does not fuse them, lets it split multiply-adds: those in the polynomials of
/// approximate functions, those of matrix products, whose short factors multiply exactly, and the
/// program's own if the user asks. Those that directed rounding rests on stay exact.
void loosenFma(llvm::Module& module, const Traits& traits);

}  // namespace anywarp::compiler::spirv
