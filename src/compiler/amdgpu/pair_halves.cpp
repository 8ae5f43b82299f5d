#include "compiler/amdgpu/pair_halves.h"

namespace anywarp::compiler::amdgpu {
namespace {

using namespace llvm::PatternMatch;
using llvm::Instruction;
using llvm::Value;

bool hasPackedForm(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return call != nullptr
             ? llvm::is_contained({id::fma, id::minimumnum, id::maximumnum}, call->getIntrinsicID())
             : llvm::is_contained<unsigned>(
                   {Instruction::FAdd, Instruction::FSub, Instruction::FMul, Instruction::FNeg},
                   instruction.getOpcode());
}

bool areTwins(const Instruction* low, const Instruction* high) {
  if (low == nullptr || high == nullptr || low == high || low->getParent() != high->getParent() ||
      low->getOpcode() != high->getOpcode() || !hasPackedForm(*low)) {
    return false;
  }
  const auto* call = llvm::dyn_cast<llvm::CallInst>(low);
  return call == nullptr ||
         call->getCalledOperand() == llvm::cast<llvm::CallInst>(high)->getCalledOperand();
}

class HalfPairing {
 public:
  /// A vector of the two, for use at the builder's position.
  Value* pair(llvm::IRBuilderBase& ir, Value* low, Value* high, unsigned depth = 0) {
    constexpr unsigned kDeepest = 2000;
    auto* type = llvm::FixedVectorType::get(ir.getHalfTy(), 2);
    Value* word = nullptr;
    if (match(low, m_BitCast(m_Trunc(m_Value(word)))) && word->getType()->isIntegerTy(32) &&
        match(high, m_BitCast(m_Trunc(m_LShr(m_Specific(word), m_SpecificInt(16)))))) {
      return ir.CreateBitCast(word, type);
    }
    auto* first = llvm::dyn_cast<Instruction>(low);
    auto* second = llvm::dyn_cast<Instruction>(high);
    if (depth == kDeepest || !areTwins(first, second)) {
      return ir.CreateInsertElement(ir.CreateInsertElement(type, low, uint64_t{0}), high, 1);
    }
    if (Value* known = pairs_.lookup({low, high})) {
      return known;
    }
    Value* packed = packedForm(*first, *second, depth);
    pairs_[{low, high}] = packed;
    return packed;
  }

 private:
  /// It stands by the later of the two, and so serves wherever both do.
  Value* packedForm(Instruction& low, Instruction& high, unsigned depth) {
    llvm::IRBuilder<> ir(low.comesBefore(&high) ? &high : &low);
    const Exprs lows = operandsOf(ir, low);
    const Exprs highs = operandsOf(ir, high);
    llvm::SmallVector<Value*> operands;
    for (const auto [first, second] : llvm::zip(lows, highs)) {
      operands.push_back(pair(ir, first.get(), second.get(), depth + 1));
    }
    const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&low);
    return call != nullptr
               ? ir.CreateIntrinsic(operands.front()->getType(), call->getIntrinsicID(), operands)
               : ir.CreateNAryOp(low.getOpcode(), operands);
  }

  llvm::DenseMap<std::pair<Value*, Value*>, Value*> pairs_;
};

}  // namespace

void pairHalves(llvm::Function& function) {
  HalfPairing pairing;
  for (Instruction& word : llvm::make_early_inc_range(llvm::instructions(function))) {
    Instruction* low = nullptr;
    Instruction* high = nullptr;
    const auto upper = m_Shl(m_ZExt(m_BitCast(m_Instruction(high))), m_SpecificInt(16));
    if (word.getType()->isIntegerTy(32) &&
        match(&word, m_c_Or(m_ZExt(m_BitCast(m_Instruction(low))), upper)) &&
        low->getType()->isHalfTy() && high->getType()->isHalfTy() && areTwins(low, high)) {
      llvm::IRBuilder<> ir(&word);
      word.replaceAllUsesWith(ir.CreateBitCast(pairing.pair(ir, low, high), word.getType()));
      word.eraseFromParent();
    }
  }
}

}  // namespace anywarp::compiler::amdgpu
