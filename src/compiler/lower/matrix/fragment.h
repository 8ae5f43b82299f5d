// How a warp's registers hold matrices (ISA 9.7.14.5).
//
// Lane 4g + t belongs to group g. All matrices are made of tiles, of one register in each lane:
// - A tile of A is 8 rows of 4 registers' worth of elements. Lane 4g + t has part t of row g.
// - A tile of B is the same with columns for rows.
// - A tile of C or D is 8 by 8. Lane 4g + t has columns 2t and 2t + 1 of row g.
// The tiles of every matrix go down first, and then across.
#pragma once

#include "compiler/lower/site.h"

namespace anywarp::compiler::lowering {

struct MatrixShape {
  uint32_t m = 0;
  uint32_t n = 0;
  uint32_t k = 0;

  uint32_t rowTiles() const { return m / 8; }
  uint32_t columnTiles() const { return n / 8; }
  uint32_t accumulators() const { return 2 * rowTiles() * columnTiles(); }
  /// How many tiles of A or B lie along k.
  uint32_t steps(Type type) const { return k * ptx::bitsOf(type) / (4 * registerWidth(type)); }

  static unsigned registerWidth(Type type) { return type == Type::F64 ? 64 : 32; }
};

/// Takes .sync, .aligned and the shape, which must be one of `allowed`.
MatrixShape takeShape(Site& site, std::initializer_list<std::string_view> allowed);

/// The registers that hold `count` elements of `type`.
Exprs readFragment(Site& site, size_t index, Type type, size_t count);

/// The running lane's place in its warp.
struct Quad {
  explicit Quad(llvm::IRBuilderBase& builder);

  Expr lane;
  Expr group;
  Expr part;
};

/// What `value`, of 32 or 64 bits, is in another lane. The whole warp takes part.
Expr valueInLane(Expr value, Expr lane);

/// A matrix instruction waits for the whole warp, and one lane's access is on behalf of all.
void emitWarpWideAccess(llvm::IRBuilderBase& builder, llvm::function_ref<void()> access);

}  // namespace anywarp::compiler::lowering
