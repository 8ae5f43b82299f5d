#include "compiler/gpu/matrix/tile_products.h"

#include "compiler/gpu/matrix/chains.h"
#include "compiler/gpu/matrix/staging.h"
#include "compiler/ir/matrix/row_load.h"
#include "compiler/passes/expand_matrix_products.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::CallInst;
using llvm::Instruction;
using llvm::Value;

/// Makes its first operands poison, and erases the casts that only they needed.
void releaseOperands(llvm::User& user, unsigned count) {
  for (unsigned index = 0; index < count; ++index) {
    Value* operand = user.getOperand(index);
    user.setOperand(index, llvm::PoisonValue::get(operand->getType()));
    while (llvm::isa<llvm::BitCastInst>(operand) && operand->use_empty()) {
      auto* cast = llvm::cast<Instruction>(operand);
      operand = cast->getOperand(0);
      cast->eraseFromParent();
    }
  }
}

class Tiler {
 public:
  Tiler(const LaneAnalysis& analysis, const MatrixCores& cores, TileExchange& target)
      : cores_(cores),
        target_(target),
        chains_(analysis, cores),
        ir_(analysis.order().block(0)->getContext()) {}

  void run() {
    auto all = llvm::to_vector(llvm::make_pointer_range(chains_.inTiles()));
    auto* const phis =
        llvm::find_if(all, [](const Sums* sums) { return sums->product == nullptr; });
    std::for_each(phis, all.end(), [&](Sums* sums) { addPhis(*sums); });
    std::for_each(all.begin(), phis, [&](Sums* sums) { multiply(*sums); });
    std::for_each(phis, all.end(), [&](const Sums* sums) { completePhis(*sums); });
    llvm::for_each(all, [](const Sums* sums) { releaseInputs(*sums); });
    llvm::for_each(all, [&](const Sums* sums) { replaceRegisters(*sums); });
  }

 private:
  void addPhis(Sums& sums) {
    const TileGrid& grid = sums.fragment.grid;
    ir_.SetInsertPoint(sums.block(), sums.block()->begin());
    for (uint32_t index = 0; index < grid.down() * grid.across(); ++index) {
      sums.tiles.push_back(ir_.CreatePHI(target_.typeOf(ir_.getContext(), grid.tile), 2));
    }
  }

  void completePhis(const Sums& sums) {
    for (BasicBlock* predecessor : llvm::predecessors(sums.block())) {
      ir_.SetInsertPoint(predecessor->getTerminator());
      const Tiles incoming = tilesOfSums(sums.fragment, sums.comingFrom(predecessor));
      for (const auto [phi, tile] : llvm::zip(sums.tiles, incoming)) {
        llvm::cast<llvm::PHINode>(phi)->addIncoming(tile, predecessor);
      }
    }
  }

  Tiles tilesOfSums(const Fragment& fragment, const Registers& registers) {
    const Sums* known = chains_.find(registers, fragment.grid);
    return known != nullptr ? known->tiles : target_.toTiles(ir_, fragment, registers);
  }

  void multiply(Sums& sums) {
    const MatrixProduct& product = sums.fragment.product;
    const gpu::MatrixUnit& unit = *cores_.unitFor(product);
    CallInst& call = *sums.product;
    ir_.SetInsertPoint(&call);
    if (std::exchange(block_, call.getParent()) != call.getParent()) {
      factors_.clear();
      target_.gatherWarp(ir_);
    }
    const Fragment left(product, unit, MatrixRole::A);
    const Tiles a = tilesOfFactor(left, call);
    const Tiles b = tilesOfFactor({product, unit, MatrixRole::B}, call);
    sums.tiles = tilesOfSums(sums.fragment, registersOf(call, product, MatrixRole::C));
    const uint32_t steps = left.grid.across();
    const uint32_t across = sums.fragment.grid.across();
    for (auto [index, sum] : llvm::enumerate(sums.tiles)) {
      for (size_t step = 0; step < steps; ++step) {
        sum = target_
                  .multiplyAdd(unit, {ir_, a[index / across * steps + step]},
                               {ir_, b[step * across + index % across]}, {ir_, sum})
                  .get();
      }
    }
  }

  /// A factor's tiles may take twice the registers of its fragment, so none outlives its block.
  Tiles tilesOfFactor(const Fragment& fragment, const CallInst& product) {
    const Registers registers = registersOf(product, fragment.product, fragment.role);
    Tiles& tiles = factors_[{fragment.grid, registers}];
    if (tiles.empty()) {
      tiles = target_.tilesOfFactor(ir_, fragment, registers);
    }
    return tiles;
  }

  static void releaseInputs(const Sums& sums) {
    if (sums.product != nullptr) {
      releaseOperands(*sums.product, sums.product->arg_size());
      return;
    }
    for (Value* phi : sums.registers) {
      releaseOperands(llvm::cast<llvm::User>(*phi), llvm::cast<llvm::User>(phi)->getNumOperands());
    }
  }

  void replaceRegisters(const Sums& sums) {
    if (llvm::any_of(sums.registers, [](const Value* value) { return !value->use_empty(); })) {
      ir_.SetInsertPoint(sums.product != nullptr ? sums.product->getIterator()
                                                 : sums.block()->getFirstInsertionPt());
      const Exprs words = target_.toRegisters(ir_, sums.fragment, sums.tiles);
      for (const auto [value, word] : llvm::zip(sums.registers, words)) {
        value->replaceAllUsesWith(ir_.CreateBitCast(word.get(), value->getType()));
      }
    }
    for (Value* value : sums.registers) {
      llvm::cast<Instruction>(value)->eraseFromParent();
    }
    if (sums.product != nullptr) {
      sums.product->eraseFromParent();
    }
  }

  const MatrixCores& cores_;
  TileExchange& target_;
  Chains chains_;
  llvm::IRBuilder<> ir_;

  // For the block at hand.
  BasicBlock* block_ = nullptr;
  std::map<std::pair<TileGrid, Registers>, Tiles> factors_;
};

/// The cores have read those rows themselves.
void eraseUnusedRowLoads(llvm::Function& kernel) {
  llvm::SmallVector<Instruction*> loads;
  for (Instruction& call : llvm::instructions(kernel)) {
    if (rowLoadOf(call)) {
      loads.push_back(&call);
    }
  }
  for (Instruction* load : loads) {
    for (llvm::User* member : llvm::to_vector(load->users())) {
      if (member->use_empty()) {
        llvm::cast<Instruction>(member)->eraseFromParent();
      }
    }
    if (load->use_empty()) {
      load->eraseFromParent();
    }
  }
}

}  // namespace

void tileMatrixProducts(const LaneAnalysis& analysis, const MatrixCores& cores,
                        TileExchange& target) {
  llvm::Function& kernel = *analysis.order().block(0)->getParent();
  Tiler(analysis, cores, target).run();
  target.finish(kernel);
  eraseUnusedRowLoads(kernel);
  expandRowLoads(*kernel.getParent());
}

uint32_t tileMatrixProducts(llvm::Function& kernel, const MatrixCores& cores,
                            const TileInstructions& target, uint32_t firstWord) {
  uint32_t warpBytes = 0;
  for (const Instruction& call : llvm::instructions(kernel)) {
    if (const std::optional<MatrixProduct> product = matrixProductOf(call)) {
      warpBytes = std::max(warpBytes, stagingBytesOf(*product, *cores.unitFor(*product)));
    }
  }
  const LaneAnalysis analysis(kernel);
  Staging staging(target, analysis, firstWord, warpBytes);
  tileMatrixProducts(analysis, cores, staging);
  return firstWord + cores.stagingWarps * warpBytes / sizeof(uint32_t);
}

}  // namespace anywarp::compiler
