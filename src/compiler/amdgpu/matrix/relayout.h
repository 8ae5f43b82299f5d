// Every layout of a matrix here deals the bits of an element's row and column among the bits of a
// lane's number and of a register's. So one routine turns any into any other.
#pragma once

#include "compiler/amdgpu/matrix/lane_map.h"

namespace anywarp::compiler::amdgpu {

struct Layout {
  /// Bits of the place have numbers from 0 on. Lanes that differ only in this one hold copies.
  static constexpr int kCopies = -1;

  llvm::SmallVector<int> ofLane;  // from the lowest
  llvm::SmallVector<int> ofRegister;
};

/// Gives integers. What `from` has no place for, as it lacks one of the bits, is zero.
Exprs relayout(llvm::ArrayRef<Expr> registers, const Layout& from, const Layout& to,
               const Waves& waves);

/// That last step alone, for registers of `to`.
Exprs zeroBeyond(Exprs registers, const Layout& from, const Layout& to, const Waves& waves);

}  // namespace anywarp::compiler::amdgpu
