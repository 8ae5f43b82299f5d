#include "compiler/cpu/draft/routines.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include "compiler/cpu/block_context.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

/// Whether the instruction must see this constant, or is many times faster if it does.
bool staysInRoutine(const Instruction& user, const Value& operand) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(&operand);
  if (constant == nullptr) {
    return false;
  }
  const llvm::Type* type = constant->getType();
  if (!isWide(type)) {
    return !llvm::isa<llvm::GetElementPtrInst>(user) ||
           llvm::cast<llvm::GetElementPtrInst>(user).getNumIndices() > 1;
  }
  return llvm::isa<llvm::UndefValue>(constant) || constant->isNullValue() || user.isIntDivRem() ||
         type->getScalarSizeInBits() == 1 || (user.isShift() && type->getScalarSizeInBits() != 32);
}

/// A splat's scalar is an input too, or each constant would have a routine.
bool isInput(const Instruction& user, const llvm::Use& use) {
  return !staysInRoutine(user, *use) ||
         (llvm::isa<llvm::InsertElementInst>(user) && use.getOperandNo() == 1);
}

size_t hashOfOperation(const Instruction& instruction) {
  llvm::hash_code hash = llvm::hash_combine(instruction.getOpcode(), instruction.getType());
  if (const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
    hash = llvm::hash_combine(hash, shuffle->getShuffleMask());
  }
  return hash;
}

}  // namespace

llvm::Align Routines::alignmentOf(const llvm::Module& module, llvm::Type* type) {
  constexpr uint64_t kCacheLine = 64;
  return llvm::commonAlignment(llvm::Align(kCacheLine),
                               module.getDataLayout().getTypeAllocSize(type));
}

const Instruction* Routines::modelOf(const Instruction& instruction) {
  auto& models = modelsByHash_[hashOfOperation(instruction)];
  for (const llvm::unique_value& model : models) {
    if (instruction.isSameOperationAs(llvm::cast<Instruction>(model.get()))) {
      return llvm::cast<Instruction>(model.get());
    }
  }
  // A copy that holds no operand, as the original will be gone.
  Instruction* model = instruction.clone();
  for (llvm::Use& use : model->operands()) {
    use.set(llvm::PoisonValue::get(use->getType()));
  }
  models.emplace_back(model);
  return model;
}

Routines::Call Routines::callFor(const VectorStep& step) {
  // An operand is 0 if it is an input, an earlier instruction's number, or a constant's address.
  std::vector<uintptr_t> key;
  llvm::SmallVector<Value*> inputs;
  for (const Instruction* instruction : step.instructions) {
    key.push_back(reinterpret_cast<uintptr_t>(modelOf(*instruction)));
    for (const llvm::Use& use : instruction->operands()) {
      if (step.computes(use)) {
        key.push_back(1 + (llvm::find(step.instructions, use.get()) - step.instructions.begin()));
      } else if (isInput(*instruction, use)) {
        key.push_back(0);
        inputs.push_back(use);
      } else {
        key.push_back(reinterpret_cast<uintptr_t>(use.get()));
      }
    }
  }
  llvm::Function*& routine = routines_[std::move(key)];
  routine = routine != nullptr ? routine : define(step, inputs);
  return {routine, std::move(inputs)};
}

llvm::Function* Routines::declare(llvm::Type* result, llvm::ArrayRef<llvm::Type*> parameters) {
  llvm::Function* routine = createRoutine(
      module_, llvm::FunctionType::get(result, parameters, false), "anywarp.draft.step");
  llvm::BasicBlock::Create(module_.getContext(), "", routine);
  return routine;
}

llvm::Function* Routines::define(const VectorStep& step, llvm::ArrayRef<Value*> inputs) {
  llvm::IRBuilder<> ir(module_.getContext());
  llvm::Type* result = step.last().getType();
  auto parameters = llvm::map_to_vector(inputs, [&](const Value* input) -> llvm::Type* {
    return isWide(input->getType()) ? ir.getPtrTy() : input->getType();
  });
  if (isWide(result)) {
    parameters.push_back(ir.getPtrTy());
  }
  llvm::Function* routine = declare(isWide(result) ? ir.getVoidTy() : result, parameters);
  ir.SetInsertPoint(&routine->getEntryBlock());
  llvm::Argument* next = routine->arg_begin();
  llvm::SmallDenseMap<const Value*, Instruction*> copies;
  for (const Instruction* instruction : step.instructions) {
    Instruction* copy = copies[instruction] = instruction->clone();
    copy->dropPoisonGeneratingAnnotations();  // they held only for the first of these steps
    copy->dropUnknownNonDebugMetadata();
    copy->setDebugLoc({});
    for (llvm::Use& use : copy->operands()) {
      llvm::Type* type = use->getType();
      if (step.computes(use)) {
        use.set(copies.at(use));
      } else if (isInput(*copy, use) && isWide(type)) {
        use.set(ir.CreateAlignedLoad(type, next++, alignmentOf(module_, type)));
      } else if (isInput(*copy, use)) {
        use.set(next++);
      }
    }
    ir.Insert(copy);
  }
  Instruction* last = copies.at(&step.last());
  if (isWide(result)) {
    ir.CreateAlignedStore(last, next, alignmentOf(module_, result));
  }
  ir.CreateRet(routine->getReturnType()->isVoidTy() ? nullptr : last);
  return routine;
}

llvm::Function* Routines::copier(llvm::Type* type) {
  llvm::Function*& routine = copiers_[type];
  if (routine == nullptr) {
    llvm::IRBuilder<> ir(module_.getContext());
    routine = declare(ir.getVoidTy(), {ir.getPtrTy(), ir.getPtrTy()});
    ir.SetInsertPoint(&routine->getEntryBlock());
    const llvm::Align alignment = alignmentOf(module_, type);
    ir.CreateAlignedStore(ir.CreateAlignedLoad(type, routine->getArg(0), alignment),
                          routine->getArg(1), alignment);
    ir.CreateRetVoid();
  }
  return routine;
}

}  // namespace anywarp::compiler
