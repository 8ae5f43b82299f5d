// Routines that multiply matrices in memory. There a register is its 32 lanes side by side.
#pragma once

#include "compiler/cpu/target.h"
#include "compiler/ir/matrix/product.h"

namespace anywarp::compiler {

class ProductRoutines {
 public:
  static constexpr uint32_t kRegisterBytes = 4 * kWarpSize;
  static constexpr llvm::Align kAlignment = llvm::Align::Constant<64>();

  static bool canMultiply(const MatrixProduct& product, const Target& target);

  ProductRoutines(llvm::Module& module, const MatrixProduct& product, const Target& target,
                  bool seeksSmall);

  const MatrixProduct& product() const { return product_; }
  /// How many registers' room a factor needs, once it is prepared.
  uint32_t roomOf(MatrixRole factor) const;

  /// (room, i32 active lanes, register...): turns a factor's registers into what multiply() reads.
  llvm::Function* prepare(MatrixRole factor) const {
    return factor == MatrixRole::A ? prepareA_ : prepareB_;
  }
  /// (a, b, c0, d0, c1, d1...). It reads those registers of C before it writes each of D.
  llvm::Function* multiply() const { return multiply_; }

 private:
  /// How many registers each of a factor's becomes.
  uint32_t termCount() const;
  /// And how often each of those is kept.
  uint32_t copiesOf(MatrixRole factor) const;
  llvm::Function* definePreparation(llvm::Module& module, MatrixRole factor) const;
  /// Where A's flag is, which says that it is small, or B's copy for such an A.
  uint32_t endOfTerms(MatrixRole factor) const;
  /// Returns from the routine if A is small.
  void prepareIfSmall(llvm::IRBuilderBase& ir, llvm::Value* matrix,
                      llvm::ArrayRef<llvm::Value*> registers) const;
  llvm::Function* defineMultiplication(llvm::Module& module) const;
  void multiplyTiles(llvm::IRBuilderBase& ir, uint32_t columnTile, uint32_t firstRowTile,
                     uint32_t rowTiles, bool isSmall) const;

  MatrixProduct product_;
  const Target& target_;
  bool seeksSmall_;
  llvm::Function* prepareA_;
  llvm::Function* prepareB_;
  llvm::Function* multiply_;
};

}  // namespace anywarp::compiler
