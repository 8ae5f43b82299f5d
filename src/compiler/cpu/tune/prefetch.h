#pragma once

#include "compiler/passes/lane_analysis.h"

namespace anywarp::compiler {

/// A GPU hides the latency of memory behind other warps; a CPU must ask early. For each contiguous
/// global access this asks for what it will touch a few blocks on, or in a later iteration of its
/// loop, which leaps over what other warps read. Returns whether it added any, which `analysis`
/// then does not cover.
/// Only speed depends on its guesses: it computes them without a load, and a prefetch cannot fault.
bool addPrefetches(llvm::Function& kernel, const LaneAnalysis& analysis);

/// In warp code: asks for the line at that distance from a pointer.
void prefetchLine(llvm::IRBuilderBase& ir, llvm::Value* pointer, int64_t offset);

/// The distances from `shape`'s bases at which its lanes touch a new cache line, as (lane, offset).
llvm::SmallVector<std::pair<unsigned, int64_t>> cacheLinesOf(const Shape& shape);

}  // namespace anywarp::compiler
