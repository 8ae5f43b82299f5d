#include "compiler/passes/synchronization.h"

#include "compiler/ir/matrix/product.h"

namespace anywarp::compiler {

std::optional<Synchronization> synchronizationOf(const llvm::Instruction& instruction) {
  if (const llvm::Function* callee = calledDefinition(instruction)) {
    const bool shuffles =
        callee->getName().starts_with(kOperationPrefix) &&
        llvm::any_of(llvm::instructions(*callee),
                     [](const llvm::Instruction& each) { return synchronizationOf(each); });
    return shuffles ? std::optional(Synchronization{Intrinsic::Shuffle}) : std::nullopt;
  }
  if (isMatrixOperation(instruction)) {
    return Synchronization{Intrinsic::Shuffle};
  }
  const auto intrinsic = intrinsicOf(instruction);
  if (intrinsic && takesMembers(*intrinsic)) {
    llvm::Value* members = instruction.getOperand(0);
    const bool all = llvm::PatternMatch::match(members, llvm::PatternMatch::m_AllOnes());
    return Synchronization{*intrinsic, all ? nullptr : members};
  }
  return intrinsic && isBarrier(*intrinsic) ? std::optional(Synchronization{}) : std::nullopt;
}

Participants participantsOf(const llvm::Instruction& instruction) {
  const auto synchronization = synchronizationOf(instruction);
  if (!synchronization) {
    return Participants::Alone;
  }
  if (synchronization->kind == Intrinsic::Barrier) {
    return Participants::Block;
  }
  return synchronization->members != nullptr ? Participants::Named : Participants::WholeWarp;
}

bool isClusterBarrier(const llvm::Instruction& barrier) {
  using namespace llvm::PatternMatch;
  return match(barrier.getOperand(0), m_SpecificInt(kClusterBarrier));
}

const llvm::Function* calledDefinition(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && !call->getCalledFunction()->isDeclaration() ? call->getCalledFunction()
                                                                        : nullptr;
}

std::optional<unsigned> writtenSpace(const llvm::Instruction& instruction) {
  if (const llvm::Function* callee = calledDefinition(instruction)) {
    return callee->getName().starts_with(kOperationPrefix) ? std::nullopt
                                                           : std::optional<unsigned>(kGenericSpace);
  }
  if (intrinsicOf(instruction) == Intrinsic::Service &&
      movesInBulk(static_cast<Service>(constantOperand(instruction, 0)))) {
    return kGenericSpace;
  }
  if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)) {
    return instruction.getOperand(0)->getType()->getPointerAddressSpace();
  }
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
  return store != nullptr ? std::optional(store->getPointerAddressSpace()) : std::nullopt;
}

bool writesForOthers(const llvm::Instruction& instruction) {
  const auto space = writtenSpace(instruction);
  return space && isSharedAmongThreads(*space);
}

}  // namespace anywarp::compiler
