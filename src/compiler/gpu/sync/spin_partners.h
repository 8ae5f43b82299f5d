// Threads that run in step cannot wait for each other: while some spin, the rest are parked.
//
// A parked thread may be what a loop waits for if it has left that loop and goes on to write, as
// the holder of a lock does, or if it is elsewhere and goes on to an atomic write. What it does
// after a synchronization that takes the spinning threads too cannot matter. Nor can a write that
// no loop polls: one to another space, or to the lane's own column, as in a look-back over blocks.
// A plain store through one parameter is taken not to be polled through another.
#pragma once

#include "compiler/passes/lane_analysis.h"

namespace anywarp::compiler {

/// Both need normalized control flow.
bool spinsForOtherLanes(const LaneAnalysis& analysis);
/// If all warps of the block ran in step.
bool spinsForOtherWarps(llvm::Function& kernel);

}  // namespace anywarp::compiler
