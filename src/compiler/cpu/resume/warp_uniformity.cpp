#include "compiler/cpu/resume/warp_uniformity.h"

#include "compiler/cpu/block_context.h"

namespace anywarp::compiler {
namespace {

bool isSuspend(const llvm::Instruction& instruction) {
  return intrinsicOf(instruction) == Intrinsic::Suspend;
}

}  // namespace

WarpUniformity::WarpUniformity(const BlockOrder& order) : order_(order), schedule_(order) {
  const llvm::Function& function = *order.block(0)->getParent();
  common_.insert(function.getArg(kBlockArgument));
  common_.insert_range(llvm::make_pointer_range(llvm::instructions(function)));
  for (bool changed = true; changed;) {
    changed = false;
    for (unsigned index = 0; index < order.size(); ++index) {
      for (const llvm::Instruction& instruction : *order.block(index)) {
        if (isCommon(&instruction) && differs(instruction, index)) {
          common_.erase(&instruction);
          changed = true;
        }
      }
      const llvm::Instruction* end = order.block(index)->getTerminator();
      changed |= schedule_.advance(index, end->getNumSuccessors() > 1 && !isCommon(end));
    }
  }
}

bool WarpUniformity::isCommon(const llvm::Value* value) const {
  return llvm::isa<llvm::Constant, llvm::BasicBlock>(value) || common_.contains(value);
}

bool WarpUniformity::suspendTogether() const {
  const BlockSet beforeSuspend = blocksReaching(*order_.block(0)->getParent(), isSuspend);
  return llvm::none_of(llvm::seq(order_.size()), [&](unsigned index) {
    return llvm::any_of(*order_.block(index), isSuspend) &&
           llvm::any_of(llvm::make_first_range(schedule_.parked(index)), [&](unsigned target) {
             return beforeSuspend.contains(order_.block(target));
           });
  });
}

bool WarpUniformity::exitTogether() const {
  return llvm::all_of(llvm::seq(order_.size()), [&](unsigned index) {
    return schedule_.parked(index).empty() || llvm::none_of(*order_.block(index), isSuspend);
  });
}

bool WarpUniformity::differs(const llvm::Instruction& instruction, unsigned block) const {
  // Warps take turns, so even a load from one address may see another warp's store.
  const bool readsMemory = instruction.mayReadOrWriteMemory() &&
                           !instruction.hasMetadata(llvm::LLVMContext::MD_invariant_load);
  return readsMemory || llvm::isa<llvm::AllocaInst>(instruction) ||
         (llvm::isa<llvm::PHINode>(instruction) && schedule_.joins(block)) ||
         !llvm::all_of(instruction.operand_values(),
                       [&](const llvm::Value* operand) { return isCommon(operand); });
}

}  // namespace anywarp::compiler
