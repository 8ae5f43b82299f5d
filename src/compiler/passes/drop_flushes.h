#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// Removes the calls to anywarp.op.ftz.f32 that change no result: their operand is never subnormal,
/// or their users treat a subnormal as zero anyway. Fast-math code has one around every operation.
/// Needs registers promoted, and operations not yet inlined.
void dropFlushes(llvm::Function& function);

/// Says that the processor will flush what goes into and comes out of its sums, products and
/// comparisons of floats, so that dropFlushes() can leave those to it.
void assumeFlushingProcessor(llvm::Module& module);

}  // namespace anywarp::compiler
