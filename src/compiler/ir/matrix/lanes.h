// How the lanes of a warp work together on a matrix.
#pragma once

#include "compiler/ir/expression.h"

namespace anywarp::compiler {

/// Marks a shuffle whose source has not exited, as the ISA demands of a matrix instruction.
inline constexpr const char* kSourceIsPresent = "anywarp-source-is-present";

/// The running lane's place in its warp: lane 4g + t has part t of group g.
struct Quad {
  explicit Quad(llvm::IRBuilderBase& builder);

  /// The lane's register of a tile of 8 by 8 elements of 16 bits, once that is transposed.
  Expr transposed(Expr tile) const;
  /// The address of the lane's register of a tile, if lane 8 * tile + r has that of row r.
  Expr placeInRows(Expr rows, uint32_t tile) const;

  Expr lane;
  Expr group;
  Expr part;
};

/// What `value`, of 32 or 64 bits, is in another lane. The whole warp takes part.
Expr valueInLane(Expr value, Expr lane);

/// A matrix instruction waits for the whole warp, and one lane's access is on behalf of all.
void emitWarpWideAccess(llvm::IRBuilderBase& builder, llvm::function_ref<void()> access);

}  // namespace anywarp::compiler
