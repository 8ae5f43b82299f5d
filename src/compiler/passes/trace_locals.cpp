#include "compiler/passes/trace_locals.h"

#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace anywarp::compiler {
namespace {

using llvm::Instruction;
using Derived = llvm::SetVector<llvm::Value*>;

/// Whether the instruction's result is an address in the variable if one of its operands is.
bool passesAddressOn(const Instruction& instruction) {
  switch (instruction.getOpcode()) {
    case Instruction::PtrToInt:
      return instruction.getType()->isIntegerTy(64);
    case Instruction::IntToPtr:
    case Instruction::AddrSpaceCast:
      return instruction.getType()->getPointerAddressSpace() != kSharedSpace;
    case Instruction::GetElementPtr:
    case Instruction::Add:
    case Instruction::Sub:
    case Instruction::Or:
    case Instruction::PHI:
    case Instruction::Select:
    case Instruction::Freeze:
      return true;
    default:
      return false;
  }
}

/// Whether the instruction keeps its meaning when the variable's address is replaced by 0.
bool isRelocatable(const Instruction& instruction, const Derived& derived, llvm::Align alignment) {
  const auto isDerived = [&](llvm::Value* value) { return derived.contains(value); };
  const auto isAddress = [&](llvm::Value* value) {
    return isDerived(value) || llvm::isa<llvm::UndefValue>(value);
  };
  const auto operands = instruction.operands();
  const auto addresses = llvm::count_if(operands, isDerived);
  switch (instruction.getOpcode()) {
    case Instruction::PHI:
    case Instruction::ICmp:
      return llvm::all_of(operands, isAddress);
    case Instruction::Select:
      return llvm::all_of(llvm::drop_begin(operands), isAddress);
    case Instruction::Add:
      return addresses == 1;
    case Instruction::Sub:
    case Instruction::GetElementPtr:
      return addresses == 1 && isDerived(instruction.getOperand(0));
    case Instruction::Or: {
      const auto* bits = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1));
      return bits != nullptr && bits->getValue().ult(alignment.value());
    }
    case Instruction::Store:
      return !isDerived(instruction.getOperand(0));
    case Instruction::Load:
      return true;
    default:
      return passesAddressOn(instruction);
  }
}

}  // namespace

std::optional<TracedLocal> traceLocal(llvm::AllocaInst& variable) {
  Derived derived;
  llvm::SetVector<Instruction*> users;
  derived.insert(&variable);
  for (size_t i = 0; i < derived.size(); ++i) {
    for (llvm::User* user : derived[i]->users()) {
      auto* instruction = llvm::cast<Instruction>(user);
      users.insert(instruction);
      if (passesAddressOn(*instruction)) {
        derived.insert(instruction);
      }
    }
  }
  TracedLocal local{.variable = &variable};
  for (Instruction* user : users) {
    if (!isRelocatable(*user, derived, variable.getAlign())) {
      return std::nullopt;
    }
    if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(user)) {
      local.accesses.push_back(user);
    } else if (auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastInst>(user)) {
      local.casts.push_back(cast);
    }
    local.throughIntegers |= llvm::isa<llvm::PtrToIntInst>(user);
  }
  // "Inbounds" and its kin would be false of offsets from null.
  for (llvm::Value* value : llvm::drop_begin(derived)) {
    llvm::cast<Instruction>(value)->dropPoisonGeneratingFlags();
  }
  return local;
}

void redirectAccesses(const TracedLocal& local,
                      llvm::function_ref<llvm::Value*(llvm::IRBuilderBase&, llvm::Value*)> locate) {
  llvm::IRBuilder<> builder(local.variable->getContext());
  for (llvm::AddrSpaceCastInst* cast : local.casts) {
    builder.SetInsertPoint(cast);
    llvm::Value* offset = builder.CreatePtrToInt(cast->getPointerOperand(), builder.getInt64Ty());
    cast->replaceAllUsesWith(builder.CreateIntToPtr(offset, cast->getType()));
    cast->eraseFromParent();
  }
  local.variable->replaceAllUsesWith(llvm::Constant::getNullValue(local.variable->getType()));
  for (Instruction* access : local.accesses) {
    builder.SetInsertPoint(access);
    llvm::Use& pointer = access->getOperandUse(llvm::isa<llvm::StoreInst>(access) ? 1 : 0);
    pointer.set(locate(builder, builder.CreatePtrToInt(pointer, builder.getInt64Ty())));
  }
}

llvm::SmallVector<llvm::AllocaInst*> localVariables(llvm::Function& function) {
  llvm::SmallVector<llvm::AllocaInst*> variables;
  for (Instruction& instruction : function.getEntryBlock()) {
    if (auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
      variables.push_back(variable);
    }
  }
  return variables;
}

void promoteVariables(llvm::Function& function) {
  llvm::SmallVector<llvm::AllocaInst*> variables = localVariables(function);
  llvm::erase_if(variables, std::not_fn(llvm::isAllocaPromotable));
  llvm::DominatorTree dominators(function);
  llvm::PromoteMemToReg(variables, dominators);
}

bool recoverLocalPointers(llvm::Function& function) {
  bool changed = false;
  for (llvm::AllocaInst* variable : localVariables(function)) {
    const auto local = traceLocal(*variable);
    if (local && local->throughIntegers) {
      redirectAccesses(*local, [&](llvm::IRBuilderBase& builder, llvm::Value* offset) {
        return builder.CreatePtrAdd(variable, offset);
      });
      changed = true;
    }
  }
  return changed;
}

}  // namespace anywarp::compiler
