#pragma once

#include "compiler/gpu/gpu_ir.h"

namespace anywarp::compiler {

/// All lanes of a warp must make the same matrix operation (it is .aligned), so they agree at each
/// branch that decides whether they do. This says so with a ballot, and sums can then stay in tiles
/// across those branches. Needs what LaneAnalysis needs, and keeps it.
void assumeWholeWarps(llvm::Function& kernel);

}  // namespace anywarp::compiler
