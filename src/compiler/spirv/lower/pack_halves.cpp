#include "compiler/spirv/lower/pack_halves.h"

namespace anywarp::compiler::spirv {

void packHalves(llvm::Function& kernel) {
  rewrite(kernel, [](llvm::IRBuilderBase& ir, llvm::Instruction& word) -> std::optional<Expr> {
    namespace match = llvm::PatternMatch;
    llvm::Value* low = nullptr;
    llvm::Value* high = nullptr;
    const auto upper = match::m_Shl(match::m_ZExt(match::m_Value(high)), match::m_SpecificInt(16));
    if (!word.getType()->isIntegerTy(32) ||
        !match::match(&word, match::m_c_Or(upper, match::m_ZExt(match::m_Value(low)))) ||
        !low->getType()->isIntegerTy(16) || !high->getType()->isIntegerTy(16)) {
      return std::nullopt;
    }
    const Expr pair =
        instruction(spv::OpCompositeConstruct, llvm::FixedVectorType::get(low->getType(), 2),
                    {{ir, low}, {ir, high}});
    return instruction(spv::OpBitcast, word.getType(), {pair});
  });
}

}  // namespace anywarp::compiler::spirv
