#include "compiler/gpu/sync/keep_lanes_in_step.h"

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {
namespace {

/// The opcode of a load or store of shared memory, and otherwise 0.
unsigned sharedAccessOf(const llvm::Instruction& instruction) {
  const bool accesses = llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) &&
                        llvm::getLoadStoreAddressSpace(&instruction) == kSharedSpace;
  return accesses ? instruction.getOpcode() : 0;
}

void synchronizeBefore(llvm::Instruction& access) {
  llvm::IRBuilder<> ir(&access);
  callIntrinsic(ir, Intrinsic::WarpSync, ir.getInt32(0));
}

}  // namespace

void keepLanesInStep(llvm::Function& kernel) {
  llvm::SetVector<llvm::Instruction*> turns;
  llvm::SetVector<std::pair<llvm::BasicBlock*, unsigned>> reached;  // with the last access
  reached.insert({&kernel.getEntryBlock(), 0});
  for (size_t i = 0; i < reached.size(); ++i) {
    auto [block, last] = reached[i];
    for (llvm::Instruction& instruction : *block) {
      const auto intrinsic = intrinsicOf(instruction);
      if (intrinsic && (isBarrier(*intrinsic) || intrinsic == Intrinsic::WarpSync)) {
        last = 0;
      } else if (const unsigned access = sharedAccessOf(instruction)) {
        if (last != 0 && last != access) {
          turns.insert(&instruction);
        }
        last = access;
      }
    }
    for (llvm::BasicBlock* successor : llvm::successors(block)) {
      reached.insert({successor, last});
    }
  }
  for (llvm::Instruction* access : turns) {
    synchronizeBefore(*access);
  }
}

void keepVolatileAccessesInStep(llvm::Function& kernel) {
  for (llvm::Instruction& access : llvm::instructions(kernel)) {
    if (access.isAtomic() && sharedAccessOf(access) != 0) {
      synchronizeBefore(access);
    }
  }
}

}  // namespace anywarp::compiler
