// Between a lane's registers and the device's tiles.
#pragma once

#include "compiler/gpu/matrix/matrix_cores.h"

namespace anywarp::compiler {

using Registers = llvm::SmallVector<llvm::Value*>;
/// Those of a TileGrid, row by row.
using Tiles = llvm::SmallVector<llvm::Value*>;

/// One of the matrices of a product that a unit does.
struct Fragment {
  MatrixProduct product;
  MatrixRole role;
  TileGrid grid;

  Fragment(const MatrixProduct& of, const gpu::MatrixUnit& unit, MatrixRole which)
      : product(of), role(which), grid(of, unit, which) {}
};

/// The whole warp makes each operation together.
class TileExchange {
 public:
  virtual ~TileExchange() = default;

  virtual llvm::Type* typeOf(llvm::LLVMContext& context, const Tile& tile) const = 0;
  virtual Expr multiplyAdd(const gpu::MatrixUnit& unit, Expr a, Expr b, Expr c) const = 0;

  virtual Tiles toTiles(llvm::IRBuilderBase& ir, const Fragment& fragment,
                        const Registers& registers) = 0;
  /// The same for A or B, which it may read again from where the registers were loaded.
  virtual Tiles tilesOfFactor(llvm::IRBuilderBase& ir, const Fragment& fragment,
                              const Registers& registers) = 0;
  /// Of sums.
  virtual Exprs toRegisters(llvm::IRBuilderBase& ir, const Fragment& fragment,
                            const Tiles& tiles) = 0;

  /// Says that the warp must be whole from here to the block's end.
  virtual void gatherWarp(llvm::IRBuilderBase& ir) = 0;
  virtual void finish(llvm::Function& kernel) = 0;
};

}  // namespace anywarp::compiler
