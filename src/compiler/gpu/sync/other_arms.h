// Synchronizations that lie on opposite arms of a branch at which threads may part.
#pragma once

#include <bitset>

#include "compiler/passes/lane_schedule.h"

namespace anywarp::compiler {

inline constexpr size_t kMostSites = 512;
/// By their places in a list of at most kMostSites.
using SiteSet = std::bitset<kMostSites>;

/// For each block, the sites in it and after it, without going round a loop that it is in.
std::vector<SiteSet> sitesAhead(llvm::ArrayRef<llvm::Instruction*> sites, const BlockOrder& order);

/// Whether parked threads are on their way to a match that the running ones will not come to. It
/// says no for more than kMostSites.
bool hasMatchOnOtherArm(llvm::ArrayRef<llvm::Instruction*> sites, const BlockOrder& order,
                        const LaneSchedule& schedule);

}  // namespace anywarp::compiler
