// On NVIDIA's processors, threads at different barriers or warp operations can wait for each other.
// Here they only can in a funnel (funnel.h), which is kept for the evident cases. In other
// kernels, where threads may be elsewhere, those that meet note it, and one that turns up later
// reports a fault.
#pragma once

#include "compiler/passes/lane_analysis.h"

namespace anywarp::compiler {

/// Both need normalized control flow, and break it.
void checkWarpOperations(llvm::Function& kernel, const LaneAnalysis& analysis);
void checkBarriers(llvm::Function& kernel);

}  // namespace anywarp::compiler
