#include "compiler/cpu/memory/flatten_addresses.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/ReplaceConstant.h>

#include "compiler/cpu/block_context.h"
#include "compiler/cpu/vectorize/warp_types.h"

namespace anywarp::compiler {
namespace {

using cpu::Block;
using llvm::Value;

Value* addressOf(llvm::IRBuilderBase& ir, Value* pointer) {
  if (const auto* cast = llvm::dyn_cast<llvm::IntToPtrInst>(pointer)) {
    return ir.CreateZExtOrTrunc(cast->getOperand(0), laneType(pointer->getType()));
  }
  return ir.CreatePtrToInt(pointer, laneType(pointer->getType()));
}

Value* convertSpace(llvm::IRBuilderBase& ir, llvm::AddrSpaceCastInst& cast) {
  Value* address = addressOf(ir, cast.getPointerOperand());
  if (cast.getSrcAddressSpace() == kSharedSpace) {
    return ir.CreateAdd(deviceValue(ir, offsetof(Block, shared)),
                        ir.CreateSExt(address, ir.getInt64Ty()));
  }
  if (cast.getDestAddressSpace() == kSharedSpace) {
    return ir.CreateTrunc(ir.CreateSub(address, deviceValue(ir, offsetof(Block, shared))),
                          ir.getInt32Ty());
  }
  return address;
}

Value* isWithin(llvm::IRBuilderBase& ir, Value* pointer, size_t beginField, size_t bytesField) {
  Value* offset = ir.CreateSub(addressOf(ir, pointer), deviceValue(ir, beginField));
  return ir.CreateICmpULT(offset, deviceValue(ir, bytesField));
}

Value* flatten(llvm::Instruction& instruction) {
  llvm::IRBuilder<> ir(&instruction);
  if (auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
    Value* offset = llvm::emitGEPOffset(&ir, step->getDataLayout(), step, /*NoAssumptions=*/true);
    return ir.CreateIntToPtr(ir.CreateAdd(addressOf(ir, step->getPointerOperand()), offset),
                             step->getType());
  }
  if (auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastInst>(&instruction)) {
    return ir.CreateIntToPtr(convertSpace(ir, *cast), cast->getType());
  }
  const auto intrinsic = intrinsicOf(instruction);
  if (intrinsic == Intrinsic::IsShared) {
    return isWithin(ir, instruction.getOperand(0), offsetof(Block, shared),
                    offsetof(Block, sharedBytes));
  }
  if (intrinsic == Intrinsic::IsLocal) {
    return isWithin(ir, instruction.getOperand(0), offsetof(Block, localBegin),
                    offsetof(Block, localBytes));
  }
  return nullptr;
}

/// A shared variable's generic address is a constant expression, but not a constant on the CPU.
void expandConstantExpressions(llvm::Function& function) {
  llvm::SetVector<llvm::Constant*> expressions;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    for (Value* operand : instruction.operands()) {
      auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(operand);
      if (expression != nullptr && (expression->getOpcode() != llvm::Instruction::IntToPtr ||
                                    !llvm::isa<llvm::ConstantInt>(expression->getOperand(0)))) {
        expressions.insert(expression);
      }
    }
  }
  for (size_t i = 0; i < expressions.size(); ++i) {
    for (Value* operand : expressions[i]->operands()) {
      if (auto* inner = llvm::dyn_cast<llvm::ConstantExpr>(operand)) {
        expressions.insert(inner);
      }
    }
  }
  llvm::convertUsersOfConstantsToInstructions(expressions.getArrayRef(), &function,
                                              /*RemoveDeadConstants=*/false, /*IncludeSelf=*/true);
}

}  // namespace

void flattenAddresses(llvm::Function& function) {
  expandConstantExpressions(function);
  // Definitions first, so that each step can see through the one before it.
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(*block)) {
      if (Value* flat = flatten(instruction)) {
        instruction.replaceAllUsesWith(flat);
        instruction.eraseFromParent();
      }
    }
  }
}

}  // namespace anywarp::compiler
