#include "compiler/amdgpu/hoist_bases.h"

namespace anywarp::compiler::amdgpu {
namespace {

using llvm::Value;

/// A sum of what stays the same in a loop, and what does not.
struct Terms {
  Value* fixed = nullptr;
  Value* changing = nullptr;
};

std::optional<Terms> termsOf(Value* sum, const llvm::Loop& loop) {
  namespace match = llvm::PatternMatch;
  Terms terms;
  if (!match::match(sum,
                    match::m_Add(match::m_Value(terms.fixed), match::m_Value(terms.changing)))) {
    return std::nullopt;
  }
  if (loop.isLoopInvariant(terms.changing)) {
    std::swap(terms.fixed, terms.changing);
  }
  // A constant is better left for the access itself to add.
  const bool splits = loop.isLoopInvariant(terms.fixed) && !loop.isLoopInvariant(terms.changing) &&
                      !llvm::isa<llvm::Constant>(terms.fixed);
  return splits ? std::optional(terms) : std::nullopt;
}

void hoistBase(llvm::Instruction& address, const llvm::Loop& loop, llvm::BasicBlock& before) {
  namespace match = llvm::PatternMatch;
  const std::optional<Terms> outer = termsOf(&address, loop);
  Value* index = nullptr;
  llvm::Constant* scale = nullptr;
  // An index that serves several pointers would leave a base in registers for each.
  if (!outer || !match::match(outer->changing,
                              match::m_OneUse(match::m_Shl(match::m_OneUse(match::m_Value(index)),
                                                           match::m_ImmConstant(scale))))) {
    return;
  }
  if (const std::optional<Terms> inner = termsOf(index, loop)) {
    llvm::IRBuilder<> ir(before.getTerminator());
    Value* base = ir.CreateAdd(outer->fixed, ir.CreateShl(inner->fixed, scale));
    ir.SetInsertPoint(&address);
    address.replaceAllUsesWith(ir.CreateAdd(base, ir.CreateShl(inner->changing, scale)));
    llvm::RecursivelyDeleteTriviallyDeadInstructions(&address);
  }
}

}  // namespace

void hoistBases(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  for (llvm::BasicBlock& block : function) {
    if (const llvm::Loop* loop = loops.getLoopFor(&block)) {
      llvm::BasicBlock& before = *dominators.getNode(loop->getHeader())->getIDom()->getBlock();
      for (llvm::Instruction& each : llvm::make_early_inc_range(block)) {
        hoistBase(each, *loop, before);
      }
    }
  }
}

}  // namespace anywarp::compiler::amdgpu
