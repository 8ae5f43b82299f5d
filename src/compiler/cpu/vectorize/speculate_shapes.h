#pragma once

#include "compiler/passes/lane_analysis.h"

namespace anywarp::compiler {

/// Where an access would be a gather but probably is not, makes a copy of its loop, or of the run
/// of instructions around it, in which the guessed shapes hold. One test before it picks the copy.
/// The test covers every active lane, so only speed depends on the guess.
/// Returns whether it made any; control flow must then be normalized and analyzed again.
bool speculateOnShapes(llvm::Function& function, const LaneAnalysis& analysis);

}  // namespace anywarp::compiler
