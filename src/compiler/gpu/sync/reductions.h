#pragma once

#include "compiler/ir/expression.h"

namespace anywarp::compiler {

/// What one of thread IR's reductions over a warp computes.
struct WarpReduction {
  Intrinsic intrinsic;
  uint32_t identity;
  Expr (*combine)(Expr, Expr);
};

inline constexpr std::array kWarpReductions = std::to_array<WarpReduction>({
    {Intrinsic::ReduceAdd, 0, [](Expr a, Expr b) { return a + b; }},
    {Intrinsic::ReduceMinSigned, INT32_MAX, [](Expr a, Expr b) { return minimum(a, b, true); }},
    {Intrinsic::ReduceMinUnsigned, UINT32_MAX, [](Expr a, Expr b) { return minimum(a, b, false); }},
    {Intrinsic::ReduceMaxSigned, 1U << 31, [](Expr a, Expr b) { return maximum(a, b, true); }},
    {Intrinsic::ReduceMaxUnsigned, 0, [](Expr a, Expr b) { return maximum(a, b, false); }},
    {Intrinsic::ReduceAnd, UINT32_MAX, [](Expr a, Expr b) { return a & b; }},
    {Intrinsic::ReduceOr, 0, [](Expr a, Expr b) { return a | b; }},
    {Intrinsic::ReduceXor, 0, [](Expr a, Expr b) { return a ^ b; }},
});

/// Null if the intrinsic is none.
inline const WarpReduction* findReduction(Intrinsic intrinsic) {
  const auto* found = std::ranges::find(kWarpReductions, intrinsic, &WarpReduction::intrinsic);
  return found != kWarpReductions.end() ? found : nullptr;
}

}  // namespace anywarp::compiler
