#include "compiler/gpu/sync/group_analysis.h"

#include "compiler/gpu/gpu_ir.h"
#include "compiler/ir/matrix/product.h"
#include "compiler/passes/lane_analysis.h"
#include "compiler/passes/synchronization.h"

namespace anywarp::compiler {

GroupAnalysis::GroupAnalysis(llvm::Function& kernel) : order_(kernel), schedule_(order_) {
  for (bool changed = true; changed;) {
    changed = false;
    for (unsigned index = 0; index < order_.size(); ++index) {
      const llvm::BasicBlock& block = *order_.block(index);
      for (const llvm::Instruction& instruction : block) {
        if (!varying_.contains(&instruction) && varies(instruction, index)) {
          varying_.insert(&instruction);
          changed = true;
        }
      }
      changed |= schedule_.advance(index, varying_.contains(block.getTerminator()));
    }
  }
}

bool GroupAnalysis::varies(const llvm::Instruction& instruction, unsigned block) const {
  if (const auto intrinsic = intrinsicOf(instruction)) {
    // CUTLASS passes its parameters through one, to tell nvcc that they are uniform.
    if (intrinsic == Intrinsic::Shuffle) {
      return varying_.contains(instruction.getOperand(1));
    }
    return intrinsic != Intrinsic::BarrierVote && intrinsic != Intrinsic::BlockIndex &&
           intrinsic != Intrinsic::GridSize && intrinsic != Intrinsic::DynamicSharedBytes;
  }
  // Threads that read one address get one value, unless it is their own or they race.
  if (const auto* read = llvm::dyn_cast<llvm::LoadInst>(&instruction);
      read != nullptr &&
      (read->getPointerAddressSpace() == kLocalArray || mayReadOwnMemory(*read))) {
    return true;
  }
  return instruction.isAtomic() || calledDefinition(instruction) != nullptr ||
         isMatrixOperation(instruction) || isPerThreadCall(instruction) ||
         (llvm::isa<llvm::PHINode>(instruction) && schedule_.joins(block)) ||
         llvm::any_of(instruction.operand_values(),
                      [&](const llvm::Value* operand) { return varying_.contains(operand); });
}

}  // namespace anywarp::compiler
