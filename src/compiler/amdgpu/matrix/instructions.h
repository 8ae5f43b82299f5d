// MFMA and WMMA, all of 16 by 16. AMD's matrix instruction calculator gives their layouts.
//
// A lane holds a run of bytes of one *line* of each factor, which is a row of A or a column of B:
// the line is given by the lane's lower four bits, and the run by the rest. The order along k does
// not matter, as it is the same in both. We compute the transpose of the product, so a lane's sums
// are all in the row that its lower bits give, and B's lines are dealt so that the columns are as
// near to mma's as they can be.
#pragma once

#include "compiler/amdgpu/native.h"
#include "compiler/gpu/matrix/matrix_cores.h"

namespace anywarp::compiler::amdgpu {

inline constexpr unsigned kLineBits = 4;

class MatrixInstructions {
 public:
  MatrixInstructions(const Target& target, bool flushesHalves);

  MatrixCores cores() const { return {units_, 0}; }

  /// How many of a lane's upper bits choose its run of a line. Other lanes hold copies.
  unsigned runBits() const;
  /// Of sums in that format: the bits of the column that a lane's upper bits give, and those that
  /// its registers' do.
  llvm::SmallVector<unsigned> columnBitsOfLanes() const;
  llvm::SmallVector<unsigned> columnBitsOfRegisters() const;
  /// The bits of B's column that a lane's lower bits must give, for that to be so.
  llvm::SmallVector<unsigned> columnBitsOfLines(Format sum) const;

  /// A vector of a lane's registers. Those of a factor are integers.
  llvm::FixedVectorType* typeOf(llvm::LLVMContext& context, const Tile& tile) const;
  Expr multiplyAdd(const gpu::MatrixUnit& unit, Expr a, Expr b, Expr c) const;

 private:
  struct Row;

  amd::MatrixFamily family_;
  std::vector<const Row*> rows_;
  std::vector<gpu::MatrixUnit> units_;  // one for each row
};

}  // namespace anywarp::compiler::amdgpu
