#include "compiler/cpu/tune/step_together.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;

/// The values that are computed from the grid's size by sums and products.
llvm::SetVector<const llvm::Value*> multiplesOfGridSize(llvm::Function& kernel) {
  llvm::SetVector<const llvm::Value*> values;
  values.insert_range(callsTo(kernel, Intrinsic::GridSize));
  for (size_t i = 0; i < values.size(); ++i) {
    for (const llvm::User* user : values[i]->users()) {
      const auto* instruction = llvm::cast<Instruction>(user);
      if (instruction->isCast() ||
          llvm::is_contained({Instruction::Add, Instruction::Mul, Instruction::Shl},
                             instruction->getOpcode())) {
        values.insert(user);
      }
    }
  }
  return values;
}

bool accessesGlobalMemoryAlone(const llvm::Loop& loop) {
  bool accesses = false;
  for (const llvm::BasicBlock* block : loop.blocks()) {
    for (const Instruction& instruction : *block) {
      const auto intrinsic = intrinsicOf(instruction);
      if (intrinsic && isBarrier(*intrinsic)) {
        return false;
      }
      accesses |= llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) &&
                  llvm::getLoadStoreAddressSpace(&instruction) <= kGlobalSpace;
    }
  }
  return accesses;
}

}  // namespace

llvm::SmallVector<const llvm::Loop*> gridStrideLoops(llvm::Function& kernel,
                                                     const llvm::LoopInfo& loops) {
  const auto strides = multiplesOfGridSize(kernel);
  llvm::SmallVector<const llvm::Loop*> found;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    const auto advancesByGrid = [&](const llvm::PHINode& phi) {
      return strides.contains(phi.getIncomingValueForBlock(loop->getLoopLatch()));
    };
    if (loop->isInnermost() && llvm::any_of(loop->getHeader()->phis(), advancesByGrid) &&
        accessesGlobalMemoryAlone(*loop)) {
      found.push_back(loop);
    }
  }
  return found;
}

llvm::SmallVector<llvm::CallInst*> stepThroughGridTogether(llvm::Function& kernel) {
  const llvm::DominatorTree dominators(kernel);
  const llvm::LoopInfo loops(dominators);
  llvm::SmallVector<llvm::CallInst*> yields;
  for (const llvm::Loop* loop : gridStrideLoops(kernel, loops)) {
    llvm::IRBuilder<> ir(loop->getHeader(), loop->getHeader()->getFirstInsertionPt());
    yields.push_back(callIntrinsic(ir, Intrinsic::Yield, ir.getInt32(1)));
  }
  return yields;
}

}  // namespace anywarp::compiler
