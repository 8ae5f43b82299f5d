// Between a lane's registers and the device's tiles, through the warp's own part of kScratchArray.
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

class Staging {
 public:
  Staging(const TileInstructions& target, uint32_t firstWord, uint32_t warpBytes)
      : target_(target), firstWord_(firstWord), warpBytes_(warpBytes) {}

  Tiles toTiles(llvm::IRBuilderBase& ir, const Fragment& fragment, const Registers& registers);
  /// Of sums.
  Exprs toRegisters(llvm::IRBuilderBase& ir, const Fragment& fragment, const Tiles& tiles);

  Tiles loadTiles(const TileGrid& grid, const MatrixInMemory& matrix) const;

  /// Orders the accesses of a warp whose lanes are all there.
  void synchronize(llvm::IRBuilderBase& ir);
  /// Has the first of those in each block wait for the whole warp, as mma does.
  void gatherLanes(llvm::Function& kernel) const;

 private:
  MatrixInMemory areaFor(llvm::IRBuilderBase& ir, const Fragment& fragment) const;

  const TileInstructions& target_;
  uint32_t firstWord_;
  uint32_t warpBytes_;
  llvm::DenseSet<const llvm::Value*> synchronizations_;
};

}  // namespace anywarp::compiler
