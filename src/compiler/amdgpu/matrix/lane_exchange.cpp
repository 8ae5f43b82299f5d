#include "compiler/amdgpu/matrix/lane_exchange.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include "compiler/amdgpu/matrix/reload.h"

namespace anywarp::compiler::amdgpu {
namespace {

// A factor has lines, and registers along them. Sums have rows and columns, which take the same
// numbers.
constexpr int lineBit(unsigned number) { return static_cast<int>(number); }
constexpr int depthBit(unsigned number) { return static_cast<int>(16 + number); }

/// Bits from `first` on, enough to count to `count`.
void appendBits(llvm::SmallVectorImpl<int>& bits, int first, uint32_t count) {
  llvm::append_range(bits, llvm::seq<int>(first, first + static_cast<int>(llvm::Log2_32(count))));
}

}  // namespace

LaneExchange::LaneExchange(const MatrixInstructions& instructions, const Waves& waves,
                           const LaneAnalysis& analysis)
    : instructions_(instructions),
      waves_(waves),
      lanes_(analysis, [this](llvm::IRBuilderBase& ir) { gatherWarp(ir); }) {}

/// See FragmentLayout::Tiles.
Layout LaneExchange::layoutOfRegisters(const Fragment& fragment) const {
  const MatrixShape& shape = fragment.product.shape;
  const unsigned part = fragment.role == MatrixRole::C ? 1 : 0;
  Layout layout{{depthBit(part), depthBit(part + 1), lineBit(0), lineBit(1), lineBit(2)}};
  layout.ofLane.resize(llvm::Log2_32(waves_.target.waveSize), Layout::kCopies);
  if (fragment.role == MatrixRole::C) {
    layout.ofRegister.push_back(depthBit(0));
    appendBits(layout.ofRegister, lineBit(3), shape.rowTiles());
    appendBits(layout.ofRegister, depthBit(3), shape.columnTiles());
  } else if (fragment.role == MatrixRole::A) {
    appendBits(layout.ofRegister, lineBit(3), shape.rowTiles());
    appendBits(layout.ofRegister, depthBit(2), shape.steps(fragment.product.a));
  } else {
    appendBits(layout.ofRegister, depthBit(2), shape.steps(fragment.product.b));
    appendBits(layout.ofRegister, lineBit(3), shape.columnTiles());
  }
  return layout;
}

/// Lines that the matrix lacks are copies, as they only reach sums that nobody reads.
Layout LaneExchange::layoutOfTiles(llvm::LLVMContext& context, const Fragment& fragment) const {
  const TileGrid& grid = fragment.grid;
  const bool isB = fragment.role == MatrixRole::B;
  Layout layout;
  const llvm::SmallVector<unsigned> lineBits =
      isB ? instructions_.columnBitsOfLines(fragment.product.c)
          : llvm::to_vector(llvm::seq(kLineBits));
  for (const unsigned bit : lineBits) {
    layout.ofLane.push_back((isB ? grid.columns : grid.rows) > 1U << bit ? lineBit(bit)
                                                                         : Layout::kCopies);
  }
  if (fragment.role == MatrixRole::C) {
    llvm::append_range(layout.ofLane, llvm::map_range(instructions_.columnBitsOfLanes(), depthBit));
    llvm::append_range(layout.ofRegister,
                       llvm::map_range(instructions_.columnBitsOfRegisters(), depthBit));
    appendBits(layout.ofRegister, depthBit(kLineBits), grid.across());
    appendBits(layout.ofRegister, lineBit(kLineBits), grid.down());
    return layout;
  }
  const uint32_t run = instructions_.typeOf(context, grid.tile)->getNumElements();
  appendBits(layout.ofRegister, depthBit(0), run);
  appendBits(layout.ofLane, depthBit(llvm::Log2_32(run)), 1U << instructions_.runBits());
  layout.ofLane.resize(llvm::Log2_32(waves_.target.waveSize), Layout::kCopies);
  const int nextDepth = depthBit(llvm::Log2_32(run) + instructions_.runBits());
  appendBits(layout.ofRegister, isB ? lineBit(kLineBits) : nextDepth, grid.across());
  appendBits(layout.ofRegister, isB ? nextDepth : lineBit(kLineBits), grid.down());
  return layout;
}

Tiles LaneExchange::pack(llvm::IRBuilderBase& ir, const Fragment& fragment,
                         const Registers& words) const {
  llvm::FixedVectorType* type = instructions_.typeOf(ir.getContext(), fragment.grid.tile);
  const unsigned length = type->getNumElements();
  Tiles tiles(words.size() / length, llvm::PoisonValue::get(type));
  for (const auto [index, word] : llvm::enumerate(words)) {
    llvm::Value*& tile = tiles[index / length];
    tile = ir.CreateInsertElement(tile, ir.CreateBitCast(word, type->getElementType()),
                                  index % length);
  }
  return tiles;
}

Tiles LaneExchange::toTiles(llvm::IRBuilderBase& ir, const Fragment& fragment,
                            const Registers& registers) {
  const TileGrid& grid = fragment.grid;
  if (llvm::all_of(registers, [](const llvm::Value* value) {
        return llvm::isa<llvm::Constant>(value) && llvm::cast<llvm::Constant>(value)->isNullValue();
      })) {
    return Tiles(size_t{grid.down()} * grid.across(),
                 llvm::Constant::getNullValue(typeOf(ir.getContext(), grid.tile)));
  }
  gatherWarp(ir);
  const auto words =
      llvm::map_to_vector(registers, [&](llvm::Value* each) { return Expr(ir, each); });
  return pack(ir, fragment,
              valuesOf(relayout(words, layoutOfRegisters(fragment),
                                layoutOfTiles(ir.getContext(), fragment), waves_)));
}

Tiles LaneExchange::tilesOfFactor(llvm::IRBuilderBase& ir, const Fragment& fragment,
                                  const Registers& registers) {
  const auto [entry, isNew] = reloaded_.try_emplace({fragment.grid, registers});
  if (isNew) {
    entry->second =
        reload(registers, layoutOfRegisters(fragment), layoutOfTiles(ir.getContext(), fragment),
               waves_, lanes_, [&](llvm::IRBuilderBase& at) { gatherWarp(at); })
            .value_or(Registers());
  }
  if (!entry->second.empty()) {
    return pack(ir, fragment, entry->second);
  }
  const Tiles phis = tilesOfPhis(fragment, registers);
  return phis.empty() ? toTiles(ir, fragment, registers) : phis;
}

/// A pipelined loop loads the factors of its next round.
Tiles LaneExchange::tilesOfPhis(const Fragment& fragment, const Registers& registers) {
  auto* first = llvm::dyn_cast<llvm::PHINode>(registers[0]);
  const auto isBeside = [&](const llvm::Value* value) {
    return llvm::isa<llvm::PHINode>(value) &&
           llvm::cast<llvm::PHINode>(value)->getParent() == first->getParent();
  };
  if (first == nullptr || !llvm::all_of(registers, isBeside) ||
      !llvm::all_of(first->blocks(),
                    [&](const auto* block) { return lanes_.runsWholeWarps(block); })) {
    return {};
  }
  const auto [entry, isNew] = phis_.try_emplace({fragment.grid, registers});
  if (!isNew) {
    return entry->second;
  }
  llvm::IRBuilder<> ir(first);
  for (uint32_t index = 0; index < fragment.grid.down() * fragment.grid.across(); ++index) {
    entry->second.push_back(ir.CreatePHI(typeOf(ir.getContext(), fragment.grid.tile), 2));
  }
  for (llvm::BasicBlock* block : first->blocks()) {
    ir.SetInsertPoint(block->getTerminator());
    const Registers incoming = llvm::map_to_vector(registers, [&](llvm::Value* phi) {
      return llvm::cast<llvm::PHINode>(phi)->getIncomingValueForBlock(block);
    });
    for (const auto [phi, tile] : llvm::zip(entry->second, tilesOfFactor(ir, fragment, incoming))) {
      llvm::cast<llvm::PHINode>(phi)->addIncoming(tile, block);
    }
  }
  return entry->second;
}

Exprs LaneExchange::toRegisters(llvm::IRBuilderBase& ir, const Fragment& fragment,
                                const Tiles& tiles) {
  gatherWarp(ir);
  Exprs sums;
  for (llvm::Value* tile : tiles) {
    for (const unsigned index :
         llvm::seq(llvm::cast<llvm::FixedVectorType>(tile->getType())->getNumElements())) {
      sums.emplace_back(ir, ir.CreateExtractElement(tile, index));
    }
  }
  return relayout(sums, layoutOfTiles(ir.getContext(), fragment), layoutOfRegisters(fragment),
                  waves_);
}

/// Until finish(), it only marks the place, and so parts no loads.
void LaneExchange::gatherWarp(llvm::IRBuilderBase& ir) {
  llvm::CallInst* call = callIntrinsic(ir, Intrinsic::WarpSync, ir.getInt32(UINT32_MAX));
  call->setDoesNotAccessMemory();
  gatherings_.insert(call);
}

/// Only the first of each block is needed.
void LaneExchange::finish(llvm::Function& kernel) {
  for (llvm::BasicBlock& block : kernel) {
    bool isWhole = false;
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(block)) {
      if (!gatherings_.contains(&instruction)) {
        continue;
      }
      if (std::exchange(isWhole, true)) {
        instruction.eraseFromParent();
      } else {
        llvm::cast<llvm::CallInst>(instruction).removeFnAttr(llvm::Attribute::Memory);
      }
    }
  }
}

}  // namespace anywarp::compiler::amdgpu
