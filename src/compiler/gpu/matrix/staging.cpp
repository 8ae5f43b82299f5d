#include "compiler/gpu/matrix/staging.h"

#include <llvm/ADT/SmallSet.h>

#include "compiler/ir/matrix/lanes.h"
#include "compiler/ir/matrix/row_load.h"

namespace anywarp::compiler {
namespace {

constexpr uint32_t kWordBytes = sizeof(uint32_t);

/// The word that holds each of the running lane's registers. Their distances are constants.
Exprs wordsOf(const Fragment& fragment, const MatrixInMemory& area) {
  const uint32_t perWord = kWordBytes / bytesOf(fragment.grid.tile.element);
  const auto wordOf = [&](Expr lane, uint32_t index) {
    const auto [row, column] = fragment.product.placeOf(fragment.role, lane, index * perWord);
    const Expr line = (area.byRows ? row : column) * (area.stride / kWordBytes);
    return line + divideExactly(area.byRows ? column : row, llvm::Log2_32(perWord));
  };
  const Expr lane = emit(area.address.builder(), Intrinsic::Lane);
  const Expr start = divideExactly(area.address, 2);
  const Expr first = start + wordOf(lane, 0);
  Exprs words;
  for (uint32_t index = 0; index < fragment.product.registerCount(fragment.role); ++index) {
    words.push_back(first + wordOf(lane.like(0), index));
  }
  return words;
}

MatrixInMemory placeOfTile(const TileGrid& grid, MatrixInMemory matrix, uint32_t index) {
  const uint32_t row = index / grid.across() * grid.tile.rows;
  const uint32_t column = index % grid.across() * grid.tile.columns;
  matrix.address = matrix.address + ((matrix.byRows ? row : column) * matrix.stride +
                                     (matrix.byRows ? column : row) * bytesOf(grid.tile.element));
  return matrix;
}

/// What lies beyond a matrix's other edges only reaches sums that nobody reads.
bool isPaddedAlongK(const Fragment& fragment) {
  const TileGrid& grid = fragment.grid;
  return (fragment.role == MatrixRole::A && grid.paddedColumns != grid.columns) ||
         (fragment.role == MatrixRole::B && grid.paddedRows != grid.rows);
}

/// checkAlignment() knows only loads and stores, and drops this one once it has seen it.
void expectAlignedRow(Expr address) {
  llvm::IRBuilderBase& ir = address.builder();
  ir.CreateAlignedLoad(ir.getIntNTy(8 * RowLoad::kRowBytes), pointerTo(address, kSharedSpace),
                       llvm::Align(RowLoad::kRowBytes));
}

/// Whether each lane's row has one place in it.
bool hasRowOfEachLane(const FactorOfRows& factor) {
  llvm::SmallSet<uint32_t, 4> lanes;
  for (const FactorOfRows::Part& part : factor.parts) {
    lanes.insert(part.firstLane);
  }
  return lanes.size() == factor.parts.size() && lanes.size() * kRowsOfRegister == kWarpSize;
}

Expr firstWordOfOwnRow(const FactorOfRows& factor, const MatrixInMemory& area) {
  // In rows, where each part starts. A part has as many lanes as its entry has bits.
  uint32_t starts = 0;
  for (const auto [firstLane, line, bytesAlong] : factor.parts) {
    starts |= (line * area.stride + bytesAlong) / RowLoad::kRowBytes << firstLane;
  }
  const Expr lane = emit(area.address.builder(), Intrinsic::Lane);
  const Expr within = lane & (kRowsOfRegister - 1);
  const Expr start = (lane.like(starts) >> (lane - within)) & 0xff;
  const Expr row = start + within * (area.stride / RowLoad::kRowBytes);
  return divideExactly(area.address, 2) + row * (RowLoad::kRowBytes / kWordBytes);
}

}  // namespace

Tiles Staging::toTiles(llvm::IRBuilderBase& ir, const Fragment& fragment,
                       const Registers& registers) {
  const TileGrid& grid = fragment.grid;
  if (llvm::all_of(registers, [](const llvm::Value* value) {
        return llvm::isa<llvm::Constant>(value) && llvm::cast<llvm::Constant>(value)->isNullValue();
      })) {
    return Tiles(size_t{grid.down()} * grid.across(), target_.zeros(ir, grid.tile).get());
  }
  // A register's elements lie side by side.
  const MatrixInMemory area = areaFor(ir, grid, /*byRows=*/fragment.role != MatrixRole::B);
  synchronize(ir);
  if (isPaddedAlongK(fragment)) {
    const Expr start = divideExactly(area.address, 2);
    const Expr own = start + emit(ir, Intrinsic::Lane);
    for (uint32_t word = 0; word < grid.paddedBytes() / kWordBytes; word += kWarpSize) {
      store(own + word, kScratchArray, own.like(0));
    }
    synchronize(ir);
  }
  for (const auto [word, value] : llvm::zip(wordsOf(fragment, area), registers)) {
    store(word, kScratchArray, Expr(ir, value).bits());
  }
  synchronize(ir);
  return loadTiles(grid, area);
}

Tiles Staging::tilesOfFactor(llvm::IRBuilderBase& ir, const Fragment& fragment,
                             const Registers& registers) {
  const std::optional<FactorOfRows> factor = asFactorOfRows(fragment, registers);
  if (!factor || factor->load->getParent() != ir.GetInsertBlock()) {
    return toTiles(ir, fragment, registers);
  }
  if (const std::optional<LoadedRows> rows = findRows(fragment, registers, analysis_)) {
    return readInPlace(fragment.grid, *rows);
  }
  return hasRowOfEachLane(*factor) ? copyRows(ir, fragment, *factor)
                                   : toTiles(ir, fragment, registers);
}

Tiles Staging::readInPlace(const TileGrid& grid, const LoadedRows& rows) {
  llvm::IRBuilder<> atLoad(rows.load);
  synchronize(atLoad);
  const Expr address = inLane({atLoad, rows.load->getOperand(0)}, rows.firstLane, analysis_);
  expectAlignedRow(address);
  const Tiles tiles = loadTiles(grid, {address, kSharedSpace, rows.stride, rows.byRows});
  synchronize(atLoad);
  return tiles;
}

Tiles Staging::copyRows(llvm::IRBuilderBase& ir, const Fragment& fragment,
                        const FactorOfRows& factor) {
  llvm::IRBuilder<> atLoad(factor.load);
  const Expr address(atLoad, factor.load->getOperand(0));
  Registers row;
  emitWarpWideAccess(atLoad, [&] {
    expectAlignedRow(address);
    for (uint32_t offset = 0; offset < RowLoad::kRowBytes; offset += kWordBytes) {
      row.push_back(load(address + offset, kSharedSpace).get());
    }
  });
  const MatrixInMemory area = areaFor(ir, fragment.grid, factor.byRows);
  const Expr first = firstWordOfOwnRow(factor, area);
  synchronize(ir);
  for (const auto [index, word] : llvm::enumerate(row)) {
    store(first + index, kScratchArray, {ir, word});
  }
  synchronize(ir);
  return loadTiles(fragment.grid, area);
}

Exprs Staging::toRegisters(llvm::IRBuilderBase& ir, const Fragment& fragment, const Tiles& tiles) {
  const MatrixInMemory area = areaFor(ir, fragment.grid, /*byRows=*/true);
  synchronize(ir);
  for (const auto [index, tile] : llvm::enumerate(tiles)) {
    target_.store(fragment.grid.tile, placeOfTile(fragment.grid, area, index), {ir, tile});
  }
  synchronize(ir);
  Exprs registers;
  for (const Expr word : wordsOf(fragment, area)) {
    registers.push_back(load(word, kScratchArray));
  }
  return registers;
}

Tiles Staging::loadTiles(const TileGrid& grid, const MatrixInMemory& matrix) const {
  Tiles tiles;
  for (uint32_t index = 0; index < grid.down() * grid.across(); ++index) {
    tiles.push_back(target_.load(grid.tile, placeOfTile(grid, matrix, index)).get());
  }
  return tiles;
}

void Staging::synchronize(llvm::IRBuilderBase& ir) {
  synchronizations_.insert(callIntrinsic(ir, Intrinsic::WarpSync, ir.getInt32(0)));
}

void Staging::finish(llvm::Function& kernel) {
  for (llvm::BasicBlock& block : kernel) {
    const auto first = llvm::find_if(
        block, [&](const llvm::Instruction& each) { return synchronizations_.contains(&each); });
    if (first != block.end()) {
      first->setOperand(0, llvm::Constant::getAllOnesValue(first->getOperand(0)->getType()));
    }
  }
}

MatrixInMemory Staging::areaFor(llvm::IRBuilderBase& ir, const TileGrid& grid, bool byRows) const {
  return {.address = emit(ir, Intrinsic::Warp) * warpBytes_ + firstWord_ * kWordBytes,
          .space = kScratchArray,
          .stride = (byRows ? grid.paddedColumns : grid.paddedRows) * bytesOf(grid.tile.element),
          .byRows = byRows};
}

}  // namespace anywarp::compiler
