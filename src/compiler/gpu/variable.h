#pragma once

#include "compiler/ir/expression.h"

namespace anywarp::compiler {

/// A value that branches and loops may change. It is a local until that is promoted.
class Variable {
 public:
  explicit Variable(Expr initial) : ir_(&initial.builder()) {
    llvm::BasicBlock& entry = ir_->GetInsertBlock()->getParent()->getEntryBlock();
    home_ = llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(initial.type());
    set(initial);
  }

  Expr get() const { return {*ir_, ir_->CreateLoad(home_->getAllocatedType(), home_)}; }
  void set(Expr value) const { ir_->CreateStore(value.get(), home_); }

 private:
  llvm::IRBuilderBase* ir_;
  llvm::AllocaInst* home_;
};

}  // namespace anywarp::compiler
