#pragma once

#include "compiler/amdgpu/waves.h"

namespace anywarp::compiler::amdgpu {

/// For each lane of a warp, the one that it reads.
using LanePattern = std::array<uint8_t, kWarpSize>;

/// What a function of Intrinsic::Lane and constants alone is in each lane.
std::optional<std::array<uint64_t, kWarpSize>> valuesByLane(llvm::Value* value);

/// A word from the lane of the same warp that the pattern names, if an instruction does that with
/// no index. An inactive lane gives any value.
std::optional<Expr> readByPattern(Expr word, const LanePattern& pattern, const Waves& waves);

/// A word from any lane of the same warp.
Expr readLane(Expr word, Expr lane, const Waves& waves);

/// Replaces the shuffles whose pattern is constant, where readByPattern() can. It comes before
/// indices are lowered.
void chooseShuffles(llvm::Function& function, const Waves& waves);

}  // namespace anywarp::compiler::amdgpu
