// A GPU's matrix cores multiply *tiles*: matrices of a fixed size that the lanes hold between them,
// in a layout of the device's own.
#pragma once

#include "compiler/gpu/gpu_ir.h"
#include "compiler/ir/matrix/product.h"
#include "protocol/gpu_matrix.h"

namespace anywarp::compiler {

/// A sum that wraps round has the same bits with a sign and without.
Format formatOfElement(gpu::MatrixElement element);

struct Tile {
  MatrixRole role = MatrixRole::C;  // never D
  gpu::MatrixElement element = gpu::MatrixElement::F32;
  uint32_t rows = 0;
  uint32_t columns = 0;

  auto operator<=>(const Tile&) const = default;
};

/// One of a product's matrices, cut into tiles. Those at its edges may reach beyond it.
struct TileGrid {
  TileGrid(const MatrixProduct& product, const gpu::MatrixUnit& unit, MatrixRole role);

  uint32_t down() const { return paddedRows / tile.rows; }
  uint32_t across() const { return paddedColumns / tile.columns; }
  uint32_t paddedBytes() const { return paddedRows * paddedColumns * bytesOf(tile.element); }

  auto operator<=>(const TileGrid&) const = default;

  Tile tile;
  uint32_t rows;
  uint32_t columns;
  uint32_t paddedRows;
  uint32_t paddedColumns;
};

/// A matrix in memory, whose lines are its rows or its columns.
struct MatrixInMemory {
  Expr address;                   // in bytes, and the same in all lanes
  unsigned space = kSharedSpace;  // or kScratchArray
  uint32_t stride = 0;
  bool byRows = true;
};

/// What a back end supplies if the one way into or out of a tile is through memory. The whole warp
/// makes each operation together. A tile's address and stride are multiples of 16 bytes, or of the
/// length of its lines if that is less.
class TileInstructions {
 public:
  virtual ~TileInstructions() = default;

  virtual llvm::Type* typeOf(llvm::LLVMContext& context, const Tile& tile) const = 0;
  virtual Expr zeros(llvm::IRBuilderBase& ir, const Tile& tile) const = 0;
  virtual Expr load(const Tile& tile, const MatrixInMemory& from) const = 0;
  virtual void store(const Tile& tile, const MatrixInMemory& to, Expr value) const = 0;
  virtual Expr multiplyAdd(const gpu::MatrixUnit& unit, Expr a, Expr b, Expr c) const = 0;
};

/// The units that one kernel can use.
struct MatrixCores {
  std::span<const gpu::MatrixUnit> units;
  uint32_t stagingWarps = 1;  // those of the block, if fragments pass through its memory

  /// The one that does the product with the least waste, or null.
  const gpu::MatrixUnit* unitFor(const MatrixProduct& product) const;
};

/// How much memory one warp needs, to move any of the product's matrices into tiles.
uint32_t stagingBytesOf(const MatrixProduct& product, const gpu::MatrixUnit& unit);

/// A call's registers of A, B or C.
llvm::SmallVector<llvm::Value*> registersOf(const llvm::CallInst& call,
                                            const MatrixProduct& product, MatrixRole role);

}  // namespace anywarp::compiler
