#include "compiler/amdgpu/selection_hints.h"

namespace anywarp::compiler::amdgpu {

void sinkOffsets(llvm::Function& function) {
  for (llvm::Instruction& cast : llvm::instructions(function)) {
    auto* sum = llvm::isa<llvm::IntToPtrInst>(cast)
                    ? llvm::dyn_cast<llvm::BinaryOperator>(cast.getOperand(0))
                    : nullptr;
    if (sum == nullptr || sum->getOpcode() != llvm::Instruction::Add) {
      continue;
    }
    for (llvm::Use& term : sum->operands()) {
      auto* widened = llvm::dyn_cast<llvm::ZExtInst>(term);
      if (widened != nullptr && widened->getParent() != sum->getParent()) {
        // The freeze keeps strength reduction from making a 64-bit sum for each offset.
        llvm::IRBuilder<> ir(sum);
        term.set(ir.CreateZExt(ir.CreateFreeze(widened->getOperand(0)), sum->getType()));
      }
    }
  }
}

void joinHalves(llvm::Function& function) {
  using namespace llvm::PatternMatch;
  for (llvm::Instruction& word : llvm::make_early_inc_range(llvm::instructions(function))) {
    llvm::Value* low = nullptr;
    llvm::Value* high = nullptr;
    const auto lowers = m_c_Or(m_OneUse(m_And(m_Value(low), m_SpecificInt(0xFFFF))),
                               m_OneUse(m_Shl(m_Value(high), m_SpecificInt(16))));
    const auto uppers = m_c_Or(m_OneUse(m_LShr(m_Value(low), m_SpecificInt(16))),
                               m_OneUse(m_And(m_Value(high), m_SpecificInt(0xFFFF0000))));
    if (!word.getType()->isIntegerTy(32)) {
      continue;
    }
    const bool takesLowers = match(&word, lowers);
    if (takesLowers || match(&word, uppers)) {
      const uint32_t selector = takesLowers ? 0x05040100 : 0x07060302;
      llvm::IRBuilder<> ir(&word);
      word.replaceAllUsesWith(
          native(id::amdgcn_perm, {{ir, high}, {ir, low}, integer(ir, 32, selector)}).get());
      llvm::RecursivelyDeleteTriviallyDeadInstructions(&word);
    }
  }
}

}  // namespace anywarp::compiler::amdgpu
