// D = A * B + C over a warp. Each sum runs along k in order, in single precision at least.
#pragma once

#include "compiler/lower/matrix/fragment.h"
#include "compiler/lower/numeric/rounding.h"

namespace anywarp::compiler::lowering {

struct MatrixProduct {
  MatrixShape shape;
  Type d = Type::F32;
  Type a = Type::F16;
  Type b = Type::F16;
  Type c = Type::F32;
  Rounding rounding = Rounding::Nearest;
  bool saturates = false;
  bool xors = false;  // .b1: xor and not `and` stands for multiplication
  /// If A is sparse, which lanes of each group hold its metadata.
  std::optional<uint32_t> sparsitySelector;

  /// Takes the four types, or with `halvesImplied` maybe only those of D and C, and what goes with
  /// them.
  static MatrixProduct take(Site& site, MatrixShape shape, bool halvesImplied = false);

  /// Reads C from operand 3 and any metadata from operand 4, and writes D to operand 0.
  void lower(Site& site, llvm::ArrayRef<Expr> aTiles, llvm::ArrayRef<Expr> bTiles) const;

  /// A lane's elements of C, in the type that sums are kept in, and its registers of D from those.
  Exprs unpackAccumulators(llvm::ArrayRef<Expr> registers) const;
  Exprs packAccumulators(Exprs sums) const;
};

}  // namespace anywarp::compiler::lowering
