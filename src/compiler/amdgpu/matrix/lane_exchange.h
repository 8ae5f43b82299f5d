#pragma once

#include "compiler/amdgpu/matrix/instructions.h"
#include "compiler/amdgpu/matrix/other_lanes.h"
#include "compiler/amdgpu/matrix/relayout.h"
#include "compiler/gpu/matrix/tile_exchange.h"

namespace anywarp::compiler::amdgpu {

/// The layouts of tiles are known, so fragments become tiles with no memory between. A wave must
/// hold one warp, and all its lanes must be active.
class LaneExchange final : public TileExchange {
 public:
  LaneExchange(const MatrixInstructions& instructions, const Waves& waves,
               const LaneAnalysis& analysis);

  llvm::Type* typeOf(llvm::LLVMContext& context, const Tile& tile) const override {
    return instructions_.typeOf(context, tile);
  }
  Expr multiplyAdd(const gpu::MatrixUnit& unit, Expr a, Expr b, Expr c) const override {
    return instructions_.multiplyAdd(unit, a, b, c);
  }
  Tiles toTiles(llvm::IRBuilderBase& ir, const Fragment& fragment,
                const Registers& registers) override;
  Tiles tilesOfFactor(llvm::IRBuilderBase& ir, const Fragment& fragment,
                      const Registers& registers) override;
  Exprs toRegisters(llvm::IRBuilderBase& ir, const Fragment& fragment, const Tiles& tiles) override;
  void gatherWarp(llvm::IRBuilderBase& ir) override;
  void finish(llvm::Function& kernel) override;

 private:
  Layout layoutOfRegisters(const Fragment& fragment) const;
  Layout layoutOfTiles(llvm::LLVMContext& context, const Fragment& fragment) const;
  Tiles pack(llvm::IRBuilderBase& ir, const Fragment& fragment, const Registers& words) const;
  Tiles tilesOfPhis(const Fragment& fragment, const Registers& registers);

  const MatrixInstructions& instructions_;
  const Waves& waves_;
  OtherLanes lanes_;
  /// Tiles that stand where the registers do, and so serve wherever those could.
  std::map<std::pair<TileGrid, Registers>, Registers> reloaded_;
  std::map<std::pair<TileGrid, Registers>, Tiles> phis_;
  llvm::DenseSet<const llvm::Instruction*> gatherings_;
};

}  // namespace anywarp::compiler::amdgpu
