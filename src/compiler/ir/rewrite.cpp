#include "compiler/ir/rewrite.h"

namespace anywarp::compiler {
namespace {

/// Moves the rest of the builder's block to a new one, and leaves the old one without an end.
llvm::BasicBlock* cutBlock(llvm::IRBuilderBase& ir) {
  llvm::BasicBlock* before = ir.GetInsertBlock();
  llvm::BasicBlock* after = before->splitBasicBlock(ir.GetInsertPoint());
  before->getTerminator()->eraseFromParent();
  ir.SetInsertPoint(before);
  return after;
}

llvm::BranchInst* blockLeadingTo(llvm::BasicBlock* next) {
  return llvm::BranchInst::Create(
      next, llvm::BasicBlock::Create(next->getContext(), "", next->getParent(), next));
}

}  // namespace

Exprs operandsOf(llvm::IRBuilderBase& ir, llvm::Instruction& instruction) {
  auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  Exprs operands;
  for (llvm::Value* operand : call != nullptr ? call->args() : instruction.operands()) {
    operands.emplace_back(ir, operand);
  }
  return operands;
}

Expr pairOf(llvm::Type* type, Expr first, Expr second) {
  llvm::IRBuilderBase& ir = first.builder();
  llvm::Value* pair = ir.CreateInsertValue(llvm::UndefValue::get(type), first.get(), 0);
  return {ir, ir.CreateInsertValue(pair, second.get(), 1)};
}

Expr choose(Expr condition, llvm::function_ref<Expr()> first, llvm::function_ref<Expr()> second) {
  if (const std::optional<uint64_t> known = condition.constant()) {
    return *known != 0 ? first() : second();
  }
  llvm::IRBuilderBase& ir = condition.builder();
  llvm::BasicBlock* after = cutBlock(ir);
  llvm::BranchInst* firstEnd = blockLeadingTo(after);
  llvm::BranchInst* secondEnd = blockLeadingTo(after);
  ir.CreateCondBr(condition.get(), firstEnd->getParent(), secondEnd->getParent());
  ir.SetInsertPoint(firstEnd);
  const Expr one = first();
  ir.SetInsertPoint(secondEnd);
  const Expr other = second();
  ir.SetInsertPoint(after->begin());
  if (one.get() == nullptr) {
    return {};
  }
  llvm::PHINode* result = ir.CreatePHI(one.type(), 2);
  result->addIncoming(one.get(), firstEnd->getParent());
  result->addIncoming(other.get(), secondEnd->getParent());
  return {ir, result};
}

void runIf(Expr condition, llvm::function_ref<void()> body) {
  choose(
      condition,
      [&] {
        body();
        return Expr();
      },
      [] { return Expr(); });
}

Expr repeat(Expr first, llvm::function_ref<Step(Expr)> body) {
  llvm::IRBuilderBase& ir = first.builder();
  llvm::BasicBlock* before = ir.GetInsertBlock();
  llvm::BasicBlock* after = cutBlock(ir);
  llvm::BranchInst* end = blockLeadingTo(after);
  llvm::BasicBlock* header = end->getParent();
  ir.CreateBr(header);
  ir.SetInsertPoint(end);
  llvm::PHINode* carried = ir.CreatePHI(first.type(), 2);
  carried->addIncoming(first.get(), before);
  const Step step = body({ir, carried});
  carried->addIncoming(step.next.get(), end->getParent());
  ir.CreateCondBr(step.again.get(), header, after);
  end->eraseFromParent();
  ir.SetInsertPoint(after->begin());
  return step.next;
}

bool rewrite(
    llvm::Function& function,
    llvm::function_ref<std::optional<Expr>(llvm::IRBuilderBase&, llvm::Instruction&)> lower) {
  llvm::IRBuilder<> ir(function.getContext());
  const auto all = llvm::to_vector(llvm::make_pointer_range(llvm::instructions(function)));
  bool changed = false;
  for (llvm::Instruction* instruction : llvm::reverse(all)) {
    ir.SetInsertPoint(instruction);
    if (const std::optional<Expr> value = lower(ir, *instruction)) {
      if (!instruction->use_empty()) {
        instruction->replaceAllUsesWith(value->get());
      }
      instruction->eraseFromParent();
      changed = true;
    }
  }
  return changed;
}

}  // namespace anywarp::compiler
