#pragma once

#include "compiler/passes/lane_analysis.h"

namespace anywarp::compiler {

/// Whether two accesses can only meet at one address when the same lane makes both. They do if both
/// addresses are, modulo a row of 32 elements, the same value plus one element for each lane.
bool staysInOwnLane(const llvm::Instruction& first, const llvm::Instruction& second,
                    const LaneAnalysis& analysis);

}  // namespace anywarp::compiler
