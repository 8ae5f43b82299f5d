// Thread IR's matrix operation: D = A * B + C, over the registers of a whole warp.
//
// It is a call to a declaration whose name spells out its MatrixProduct, such as
// "anywarp.matrix.m16n8k16.f32.f16.f16.f32". The arguments are a lane's registers of A, B and C,
// and then the metadata if A is sparse. The result is a struct of its registers of D. A back end
// replaces the calls that its target can do better, and expandMatrixProducts() defines the rest.
#pragma once

#include "compiler/ir/matrix/split_factors.h"
#include "compiler/ir/numeric/formats.h"

namespace anywarp::compiler {

/// A register of a matrix is a float, a double, or a word of narrower elements, the first lowest.
inline unsigned registerWidthOf(Format format) { return format == Format::F64 ? 64 : 32; }

/// The format that sums of products of `factor` are kept in.
Format sumFormatOf(Format factor);

/// A lane's elements of C in the format that sums are kept in, and from those its registers of D.
Exprs unpackAccumulators(llvm::ArrayRef<Expr> registers, Format c);
Exprs packAccumulators(Exprs sums, Format d);

/// A is m by k, B is k by n, and C and D are m by n.
struct MatrixShape {
  uint32_t m = 0;
  uint32_t n = 0;
  uint32_t k = 0;

  uint32_t rowTiles() const { return m / 8; }
  uint32_t columnTiles() const { return n / 8; }
  uint32_t accumulators() const { return 2 * rowTiles() * columnTiles(); }
  /// How many tiles of A or B lie along k.
  uint32_t steps(Format format) const { return k * bitsOf(format) / (4 * registerWidthOf(format)); }
};

enum class MatrixRole : uint8_t { A, B, C, D };

/// How lanes hold the matrices (ISA 9.7.14.5). MatrixProduct::placeOf() has the exact places.
enum class FragmentLayout : uint8_t {
  /// Matrices are made of tiles, which go down first and then across. Lane 4g + t has:
  /// - in a tile of A, one register, with quarter t of row g;
  /// - in a tile of B, the same with columns for rows;
  /// - in a tile of C or D, which is 8 by 8, columns 2t and 2t + 1 of row g.
  Tiles,
  /// Four separate products of 8 by 8 by 4, each among lanes 4i to 4i + 3 and 16 more than those.
  QuadPairs,
};

struct MatrixPlace {
  Expr row;
  Expr column;
};

struct MatrixProduct {
  MatrixShape shape;
  Format d = Format::F32;
  Format a = Format::F16;
  Format b = Format::F16;
  Format c = Format::F32;
  FragmentLayout layout = FragmentLayout::Tiles;
  bool aAlongK = true;  // a lane's elements follow k; only quad pairs can have them across it
  bool bAlongK = true;
  Rounding rounding = Rounding::Nearest;
  bool saturates = false;
  bool xors = false;  // for B1: xor, and not `and`, stands for multiplication
  /// If A is sparse, which lanes of each group hold its metadata (ISA 9.7.14.6). Its registers are
  /// then those of a matrix with half as many columns.
  std::optional<uint32_t> sparsitySelector;
  /// The registers of TF32 hold whole floats, which the product splits. No instruction does that.
  std::optional<FactorSplit> split;

  Format formatOf(MatrixRole role) const;
  /// How many each lane holds.
  uint32_t elementCount(MatrixRole role) const;
  uint32_t registerCount(MatrixRole role) const;
  /// Where a lane's element lies in its matrix. A constant `lane` gives constants.
  MatrixPlace placeOf(MatrixRole role, Expr lane, uint32_t element) const;

  /// The end of the declaration's name.
  std::string spelling() const;
  llvm::FunctionType* functionType(llvm::LLVMContext& context) const;
};

inline constexpr const char* kMatrixPrefix = "anywarp.matrix.";

/// Gives the registers of D.
Exprs emitMatrixProduct(const MatrixProduct& product, llvm::ArrayRef<Expr> arguments);

/// The product that `value` declares or calls, if any.
std::optional<MatrixProduct> matrixProductOf(const llvm::Value& value);

/// Whether it declares or calls a product or a load of rows (row_load.h).
bool isMatrixOperation(const llvm::Value& value);

}  // namespace anywarp::compiler
