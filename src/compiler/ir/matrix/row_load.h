// Thread IR's ldmatrix: a warp loads tiles of 8 rows of 16 bytes from shared memory.
//
// It is a call to a declaration such as "anywarp.matrix.load.x4.trans". Its argument is a shared
// address, which in lane 8i + r is that of row r of tile i. The result is a struct with the lane's
// register of each tile. It is an operation of its own so that a GPU's matrix cores can read the
// rows themselves.
#pragma once

#include "compiler/ir/expression.h"

namespace anywarp::compiler {

struct RowLoad {
  static constexpr uint32_t kRowBytes = 16;

  uint32_t count = 1;
  bool transposes = false;  // each tile, as 8 by 8 elements of 16 bits
};

Exprs emitRowLoad(RowLoad load, Expr rows);

/// The load that `value` declares or calls, if any.
std::optional<RowLoad> rowLoadOf(const llvm::Value& value);

}  // namespace anywarp::compiler
