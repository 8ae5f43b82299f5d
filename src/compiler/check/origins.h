#pragma once

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {

/// Gives the values of a function their origins (protocol/checks.h), as i32 values beside them.
/// Correct code reads unwritten memory and drops the result, so a read alone is no finding.
///
/// A value has one origin for all of its bits. Origins pass through arithmetic, shuffles and
/// reductions, but not through votes, nor into or out of a call that touches memory.
class Origins {
 public:
  /// Only the results of `reads` bring origins into the function.
  explicit Origins(llvm::ArrayRef<llvm::Instruction*> reads);

  /// Null if the value can have none.
  llvm::Value* of(const llvm::Value* value) const { return origins_.lookup(value); }
  void set(const llvm::Instruction& read, llvm::Value* origin) { origins_[&read] = origin; }

  /// Call it for every other instruction, definitions before their uses, and then finish().
  void propagate(llvm::Instruction& instruction);
  void finish();

 private:
  llvm::Value* orNone(llvm::IRBuilderBase& builder, const llvm::Value* value) const;
  llvm::Value* compute(llvm::IRBuilderBase& builder, llvm::Instruction& instruction);
  llvm::Value* isSettledBy(llvm::IRBuilderBase& builder, const llvm::Instruction& instruction,
                           llvm::Value* operand) const;

  llvm::SetVector<const llvm::Value*> reached_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> origins_;
  llvm::SmallVector<llvm::PHINode*> phis_;
};

}  // namespace anywarp::compiler
