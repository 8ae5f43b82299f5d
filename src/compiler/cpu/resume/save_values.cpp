#include "compiler/cpu/resume/save_values.h"

#include "compiler/cpu/block_context.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

/// How many instructions are worth running again to spare a value its store and its loads.
constexpr unsigned kRecomputeBudget = 4;
/// Each is copied at every resume point, so this bounds the compiler's work.
constexpr size_t kMostCommonValues = 32;

/// Whether the instruction gives the same result wherever its operands are available.
bool isRepeatable(const Instruction& instruction) {
  if (llvm::isa<llvm::LoadInst>(instruction)) {
    return instruction.hasMetadata(llvm::LLVMContext::MD_invariant_load);
  }
  return llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::CmpInst, llvm::GetElementPtrInst,
                   llvm::InsertElementInst, llvm::ShuffleVectorInst, llvm::FreezeInst>(
             instruction) &&
         !instruction.isIntDivRem();
}

/// Whether the value is built in a few steps from what is `free`, or, if it is a vector, from
/// scalars, which are far cheaper to keep.
bool isCheap(const Instruction& value, llvm::function_ref<bool(const Value*)> free,
             unsigned& budget) {
  if (!isRepeatable(value) || budget == 0) {
    return false;
  }
  const bool takesTime =
      !llvm::isa<llvm::InsertElementInst, llvm::GetElementPtrInst, llvm::FreezeInst,
                 llvm::PtrToIntInst, llvm::IntToPtrInst>(value);
  budget -= takesTime ? 1 : 0;
  const bool isVector = value.getType()->isVectorTy();
  return llvm::all_of(value.operands(), [&](const Value* operand) {
    const auto* source = llvm::dyn_cast<Instruction>(operand);
    return source == nullptr || free(source) || (isVector && !source->getType()->isVectorTy()) ||
           isCheap(*source, free, budget);
  });
}

bool isCommonScalar(const Value* value, const WarpUniformity& uniformity) {
  return uniformity.isCommon(value) && !value->getType()->isVectorTy();
}

/// Keeps a value in a variable that is written out at each suspension, and read in after it.
void carry(Instruction& value, unsigned slot, llvm::ArrayRef<llvm::CallInst*> suspends) {
  llvm::AllocaInst* variable = llvm::DemoteRegToStack(value);
  llvm::IRBuilder<> ir(value.getContext());
  const auto slotIn = [&](unsigned argument) {
    return ir.CreateInBoundsPtrAdd(functionArgument(ir, argument),
                                   ir.getInt64(slot * kCommonValueBytes));
  };
  for (llvm::CallInst* suspend : suspends) {
    ir.SetInsertPoint(suspend);
    ir.CreateStore(ir.CreateLoad(value.getType(), variable), slotIn(kCommonOutArgument));
    ir.SetInsertPoint(suspend->getParent()->getSingleSuccessor()->getFirstInsertionPt());
    ir.CreateStore(ir.CreateLoad(value.getType(), slotIn(kCommonInArgument)), variable);
  }
}

/// Gives each cut use of a chosen value a copy of it, and goes on with the copy's operands.
void recompute(llvm::Function& function, const BlockOrder& order,
               llvm::function_ref<bool(const Instruction&)> chosen) {
  const CutUses cuts(function, order);
  llvm::SmallVector<llvm::Use*> work = cuts.all();
  llvm::SmallVector<llvm::WeakTrackingVH> replaced;
  llvm::DenseMap<std::pair<Value*, BasicBlock*>, Instruction*> copies;
  for (size_t i = 0; i < work.size(); ++i) {
    auto* value = llvm::cast<Instruction>(work[i]->get());
    if (!chosen(*value)) {
      continue;
    }
    Instruction* place = cuts.placeOf(*work[i]);
    Instruction*& copy = copies[{value, place->getParent()}];
    if (copy == nullptr || !copy->comesBefore(place)) {
      copy = value->clone();
      copy->insertBefore(place->getIterator());
      for (llvm::Use& operand : copy->operands()) {
        if (cuts.isCut(operand)) {
          work.push_back(&operand);
        }
      }
    }
    work[i]->set(copy);
    replaced.emplace_back(value);
  }
  llvm::RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
}

}  // namespace

CutUses::CutUses(llvm::Function& function, const BlockOrder& order)
    : order_(order), dominators_(function) {
  for (llvm::CallInst* suspend : callsTo(function, Intrinsic::Suspend)) {
    for (const llvm::Loop* loop = order.loops().getLoopFor(suspend->getParent()); loop != nullptr;
         loop = loop->getParentLoop()) {
      suspendingLoops_.insert(loop);
    }
  }
}

bool CutUses::isCut(const llvm::Use& use) const {
  return llvm::isa<Instruction>(use.get()) && !dominators_.dominates(use.get(), use);
}

llvm::SmallVector<llvm::Use*> CutUses::all() const {
  llvm::SmallVector<llvm::Use*> uses;
  for (unsigned index = 0; index < order_.size(); ++index) {
    for (Instruction& instruction : *order_.block(index)) {
      for (llvm::Use& use : instruction.operands()) {
        if (isCut(use)) {
          uses.push_back(&use);
        }
      }
    }
  }
  return uses;
}

Instruction* CutUses::placeOf(const llvm::Use& use) const {
  auto* place = llvm::cast<Instruction>(use.getUser());
  if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(place)) {
    place = phi->getIncomingBlock(use)->getTerminator();
  }
  for (const llvm::Loop* loop = order_.loops().getLoopFor(place->getParent());
       loop != nullptr && !suspendingLoops_.contains(loop) && loop->getLoopPreheader() != nullptr;
       loop = loop->getParentLoop()) {
    place = loop->getLoopPreheader()->getTerminator();
  }
  return place;
}

void recomputeStackAddresses(llvm::Function& function, const BlockOrder& order) {
  llvm::SetVector<const Value*> addresses;
  for (const Instruction& instruction : function.getEntryBlock()) {
    if (llvm::isa<llvm::AllocaInst>(instruction)) {
      addresses.insert(&instruction);
    }
  }
  for (size_t i = 0; i < addresses.size(); ++i) {
    for (const Value* user : addresses[i]->users()) {
      if (llvm::isa<llvm::GetElementPtrInst, llvm::InsertElementInst, llvm::ShuffleVectorInst,
                    llvm::SelectInst>(user)) {
        addresses.insert(user);
      }
    }
  }
  recompute(function, order, [&](const Instruction& value) { return addresses.contains(&value); });
}

void recomputeCheapValues(llvm::Function& function, const BlockOrder& order,
                          const WarpUniformity& uniformity, bool keepCommon) {
  const auto free = [&](const Value* value) {
    return keepCommon && isCommonScalar(value, uniformity);
  };
  recompute(function, order, [&](const Instruction& value) {
    unsigned budget = kRecomputeBudget;
    // A common scalar is only worth computing again from what needs no keeping at all.
    return isCheap(
        value, [&](const Value* source) { return !free(&value) && free(source); }, budget);
  });
}

llvm::SmallVector<llvm::Type*> carryCommonValues(llvm::Function& function, const BlockOrder& order,
                                                 const WarpUniformity& uniformity) {
  llvm::SetVector<Instruction*> values;
  for (const llvm::Use* use : CutUses(function, order).all()) {
    const llvm::Type* type = use->get()->getType();
    if (isCommonScalar(use->get(), uniformity) && type->isSingleValueType() &&
        type->getScalarSizeInBits() <= 8 * kCommonValueBytes && values.size() < kMostCommonValues) {
      values.insert(llvm::cast<Instruction>(use->get()));
    }
  }
  llvm::SmallVector<llvm::Type*> types;
  for (Instruction* value : values) {
    llvm::SmallVector<llvm::CallInst*> suspends = callsTo(function, Intrinsic::Suspend);
    llvm::erase_if(suspends, [&](const llvm::CallInst* suspend) {
      return !order.dominators().dominates(value, suspend);
    });
    carry(*value, types.size(), suspends);
    types.push_back(value->getType());
  }
  return types;
}

}  // namespace anywarp::compiler
