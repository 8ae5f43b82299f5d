#include "compiler/passes/block_interaction.h"

#include "compiler/ir/pipeline.h"

namespace anywarp::compiler {
namespace {

using Dependents = llvm::SetVector<const llvm::Value*>;

/// The instructions that pass a test, and all that is computed from them.
Dependents dependentsOf(const llvm::Function& function, auto isSource) {
  Dependents found;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    if (isSource(instruction)) {
      found.insert(&instruction);
    }
  }
  for (size_t next = 0; next < found.size(); ++next) {
    found.insert_range(found[next]->users());
  }
  return found;
}

const llvm::Value* pointerOf(const llvm::Instruction& access) {
  return access.getOperand(llvm::isa<llvm::StoreInst>(access) ? 1 : 0);
}

bool leavesBlock(const llvm::Instruction& access) {
  const unsigned space = pointerOf(access)->getType()->getPointerAddressSpace();
  return space != kSharedSpace && space != kLocalSpace;
}

bool readsData(const llvm::Instruction& instruction) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
  if (load == nullptr) {
    return instruction.isAtomic() || (llvm::isa<llvm::CallInst>(instruction) &&
                                      !intrinsicOf(instruction) && instruction.mayReadFromMemory());
  }
  return load->getPointerAddressSpace() != kConstantSpace;
}

bool asksDevice(const llvm::Instruction& instruction) {
  const std::optional<Intrinsic> intrinsic = intrinsicOf(instruction);
  if (intrinsic != Intrinsic::Service) {
    return intrinsic == Intrinsic::Multiprocessor;
  }
  const auto service = static_cast<Service>(constantOperand(instruction, 0));
  return service != Service::FetchTexture && service != Service::QueryTexture &&
         service != Service::AssertFail && service != Service::Check;
}

}  // namespace

bool blocksMayInteract(llvm::Function& kernel) {
  const Dependents fromData = dependentsOf(kernel, readsData);
  const Dependents fromBlock = dependentsOf(
      kernel, [](const llvm::Instruction& it) { return intrinsicOf(it) == Intrinsic::BlockIndex; });
  const auto interacts = [&](const llvm::Instruction& instruction) {
    if (llvm::isa<llvm::FenceInst>(instruction) ||
        !(instruction.isAtomic() || llvm::isa<llvm::StoreInst>(instruction))) {
      return asksDevice(instruction);
    }
    const llvm::Value* pointer = pointerOf(instruction);
    if (!leavesBlock(instruction)) {
      return false;
    }
    if (instruction.isAtomic() || fromData.contains(pointer)) {
      return true;
    }
    // All blocks may store one value in one place, unless they read it first.
    return !fromBlock.contains(pointer) &&
           (instruction.getFunction() != &kernel || fromBlock.contains(instruction.getOperand(0)) ||
            llvm::any_of(pointer->users(), llvm::IsaPred<llvm::LoadInst>));
  };
  return llvm::any_of(definedFunctions(*kernel.getParent()), [&](const llvm::Function* function) {
    return llvm::any_of(llvm::instructions(*function), interacts);
  });
}

}  // namespace anywarp::compiler
