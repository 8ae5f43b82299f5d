// Where a thread stands in its block and its grid.
#pragma once

#include "compiler/spirv/shader_ir.h"

namespace anywarp::compiler::spirv {

/// Chooses the workgroup, and makes the block's size a constant. Where lanes matter, it leaves
/// thread indices in terms of Lane and Warp, as LaneAnalysis wants them.
Workgroup layOutBlock(llvm::Function& kernel, const vulkan::CompileOptions& options);

/// Makes the invocations that only fill up the last subgroup return at once.
void dismissPadding(llvm::Function& kernel, const Workgroup& workgroup, uint32_t threads);

/// The invocation's place in its workgroup, which is its thread's linear index.
Expr invocationIndex(llvm::IRBuilderBase& ir, const Workgroup& workgroup, const Traits& traits);

/// Leaves no intrinsic that gives an index or a size. For `takesTickets`, see gpu/tickets.h.
void lowerIndices(llvm::Function& kernel, const Workgroup& workgroup, const Traits& traits,
                  bool takesTickets);

}  // namespace anywarp::compiler::spirv
