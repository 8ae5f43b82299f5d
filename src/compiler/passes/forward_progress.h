#pragma once

#include <optional>
#include <string>

#include "compiler/passes/lane_analysis.h"

namespace anywarp::compiler {

/// Why the function needs the lanes of a warp to be scheduled one by one, if it does: some lanes
/// could wait for others that the warp has parked.
std::optional<std::string> needsIndependentLanes(llvm::Function& function,
                                                 const LaneAnalysis& analysis);

/// One of those reasons: lanes may spin until others of their warp, which are parked, write.
bool spinsOnOwnWarp(const LaneAnalysis& analysis);

/// Whether two instructions are barriers, or warp operations of one kind, so that lanes at one
/// could be waiting for lanes at the other.
bool mayMeet(const llvm::Instruction& first, const llvm::Instruction& second);

}  // namespace anywarp::compiler
