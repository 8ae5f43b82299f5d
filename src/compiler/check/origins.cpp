#include "compiler/check/origins.h"

namespace anywarp::compiler {
namespace {

using llvm::Value;

bool isReduction(const llvm::Instruction& instruction) {
  const std::optional<Intrinsic> intrinsic = intrinsicOf(instruction);
  return intrinsic >= Intrinsic::ReduceAdd && intrinsic <= Intrinsic::ReduceXor;
}

bool passesOrigins(const llvm::Instruction& instruction) {
  return !instruction.getType()->isVoidTy() &&
         (!instruction.mayReadOrWriteMemory() || intrinsicOf(instruction) == Intrinsic::Shuffle ||
          isReduction(instruction));
}

Value* firstOrigin(llvm::IRBuilderBase& builder, Value* left, Value* right) {
  if (left == nullptr || right == nullptr) {
    return left != nullptr ? left : right;
  }
  return builder.CreateSelect(builder.CreateIsNotNull(left), left, right);
}

}  // namespace

Origins::Origins(llvm::ArrayRef<llvm::Instruction*> reads) : reached_(reads.begin(), reads.end()) {
  for (size_t next = 0; next < reached_.size(); ++next) {
    for (const llvm::User* user : reached_[next]->users()) {
      if (passesOrigins(*llvm::cast<llvm::Instruction>(user))) {
        reached_.insert(user);
      }
    }
  }
}

Value* Origins::orNone(llvm::IRBuilderBase& builder, const Value* value) const {
  Value* origin = of(value);
  return origin != nullptr ? origin : builder.getInt32(0);
}

void Origins::propagate(llvm::Instruction& instruction) {
  if (reached_.contains(&instruction)) {
    llvm::IRBuilder<> builder(&instruction);
    Value* origin = compute(builder, instruction);
    origins_[&instruction] = origin;
  }
}

Value* Origins::compute(llvm::IRBuilderBase& builder, llvm::Instruction& instruction) {
  if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
    phis_.push_back(phi);
    return builder.CreatePHI(builder.getInt32Ty(), phi->getNumIncomingValues());
  }
  if (auto* select = llvm::dyn_cast<llvm::SelectInst>(&instruction)) {
    Value* condition = select->getCondition();
    Value* chosen = builder.CreateSelect(condition, orNone(builder, select->getTrueValue()),
                                         orNone(builder, select->getFalseValue()));
    return firstOrigin(builder, of(condition), chosen);
  }
  if (intrinsicOf(instruction) == Intrinsic::Shuffle) {
    return callIntrinsic(builder, Intrinsic::Shuffle,
                         {instruction.getOperand(0), orNone(builder, instruction.getOperand(1)),
                          instruction.getOperand(2)});
  }
  if (isReduction(instruction)) {
    return callIntrinsic(builder, Intrinsic::ReduceMaxUnsigned,
                         {instruction.getOperand(0), orNone(builder, instruction.getOperand(1))});
  }
  Value* origin = nullptr;
  for (const Value* operand : instruction.operands()) {
    origin = firstOrigin(builder, origin, of(operand));
  }
  for (Value* operand : instruction.operands()) {
    if (Value* settled = isSettledBy(builder, instruction, operand)) {
      origin = builder.CreateSelect(settled, builder.getInt32(0), origin);
    }
  }
  return origin;
}

/// Whether the other operand does not matter, as in `inside && data[i] > 0`. Null if it always
/// does.
Value* Origins::isSettledBy(llvm::IRBuilderBase& builder, const llvm::Instruction& instruction,
                            Value* operand) const {
  const unsigned opcode = instruction.getOpcode();
  if (opcode != llvm::Instruction::And && opcode != llvm::Instruction::Or &&
      opcode != llvm::Instruction::Mul) {
    return nullptr;
  }
  Value* absorbing = llvm::ConstantExpr::getBinOpAbsorber(opcode, operand->getType());
  return builder.CreateLogicalAnd(builder.CreateIsNull(orNone(builder, operand)),
                                  builder.CreateICmpEQ(operand, absorbing));
}

void Origins::finish() {
  for (llvm::PHINode* phi : phis_) {
    llvm::IRBuilder<> builder(phi);
    auto* origin = llvm::cast<llvm::PHINode>(of(phi));
    for (const auto& [value, block] : llvm::zip(phi->incoming_values(), phi->blocks())) {
      origin->addIncoming(orNone(builder, value), block);
    }
  }
}

}  // namespace anywarp::compiler
