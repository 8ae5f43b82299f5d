#include "compiler/cpu/x86/narrow_indices.h"

namespace anywarp::compiler {
namespace {

using namespace llvm::PatternMatch;

llvm::Use* pointersOf(llvm::Instruction& instruction) {
  if (match(&instruction, m_Intrinsic<llvm::Intrinsic::masked_gather>())) {
    return &instruction.getOperandUse(0);
  }
  if (match(&instruction, m_Intrinsic<llvm::Intrinsic::masked_scatter>())) {
    return &instruction.getOperandUse(1);
  }
  return nullptr;
}

}  // namespace

void keepIndicesNarrow(llvm::Function& function) {
  for (llvm::Instruction& access : llvm::instructions(function)) {
    llvm::Use* pointers = pointersOf(access);
    auto* step = pointers != nullptr ? llvm::dyn_cast<llvm::GetElementPtrInst>(*pointers) : nullptr;
    if (step == nullptr || step->getNumIndices() != 1) {
      continue;
    }
    llvm::IRBuilder<> ir(&access);
    llvm::Value* indices = step->getOperand(1);
    llvm::Value* narrow = nullptr;
    if (match(indices, m_SExtLike(m_Value(narrow)))) {
      indices = ir.CreateSExt(narrow, indices->getType());
    } else if (match(indices, m_ZExt(m_Value(narrow)))) {
      indices = ir.CreateZExt(narrow, indices->getType());
    }
    pointers->set(ir.CreateGEP(step->getSourceElementType(), step->getPointerOperand(), indices));
  }
}

}  // namespace anywarp::compiler
