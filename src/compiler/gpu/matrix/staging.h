// Between a lane's registers and the device's tiles, through the warp's own part of kScratchArray.
#pragma once

#include "compiler/gpu/matrix/find_rows.h"
#include "compiler/gpu/matrix/tile_exchange.h"
#include "compiler/passes/lane_analysis.h"

namespace anywarp::compiler {

class Staging final : public TileExchange {
 public:
  Staging(const TileInstructions& target, const LaneAnalysis& analysis, uint32_t firstWord,
          uint32_t warpBytes)
      : target_(target), analysis_(analysis), firstWord_(firstWord), warpBytes_(warpBytes) {}

  llvm::Type* typeOf(llvm::LLVMContext& context, const Tile& tile) const override {
    return target_.typeOf(context, tile);
  }
  Expr multiplyAdd(const gpu::MatrixUnit& unit, Expr a, Expr b, Expr c) const override {
    return target_.multiplyAdd(unit, a, b, c);
  }
  Tiles toTiles(llvm::IRBuilderBase& ir, const Fragment& fragment,
                const Registers& registers) override;
  Tiles tilesOfFactor(llvm::IRBuilderBase& ir, const Fragment& fragment,
                      const Registers& registers) override;
  Exprs toRegisters(llvm::IRBuilderBase& ir, const Fragment& fragment, const Tiles& tiles) override;
  void gatherWarp(llvm::IRBuilderBase& ir) override { synchronize(ir); }
  /// Has the first synchronization in each block wait for the whole warp, as mma does.
  void finish(llvm::Function& kernel) override;

 private:
  Tiles readInPlace(const TileGrid& grid, const LoadedRows& rows);
  /// Rows in any order, as when they are swizzled: each lane copies its own, with no shuffle.
  Tiles copyRows(llvm::IRBuilderBase& ir, const Fragment& fragment, const FactorOfRows& factor);
  Tiles loadTiles(const TileGrid& grid, const MatrixInMemory& matrix) const;
  /// Orders the accesses of a warp whose lanes are all there.
  void synchronize(llvm::IRBuilderBase& ir);
  MatrixInMemory areaFor(llvm::IRBuilderBase& ir, const TileGrid& grid, bool byRows) const;

  const TileInstructions& target_;
  const LaneAnalysis& analysis_;
  uint32_t firstWord_;
  uint32_t warpBytes_;
  llvm::DenseSet<const llvm::Value*> synchronizations_;
};

}  // namespace anywarp::compiler
