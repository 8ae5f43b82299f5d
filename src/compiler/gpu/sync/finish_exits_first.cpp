#include "compiler/gpu/sync/finish_exits_first.h"

#include <llvm/Transforms/Utils/ControlFlowUtils.h>

#include "compiler/gpu/sync/group_analysis.h"
#include "compiler/passes/synchronization.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;

bool passesOnWrites(const llvm::Instruction& instruction) {
  const auto intrinsic = intrinsicOf(instruction);
  return intrinsic && (isBarrier(*intrinsic) || intrinsic == Intrinsic::WarpSync);
}

bool waitsForOtherThreads(const llvm::Instruction& instruction) {
  return participantsOf(instruction) != Participants::Alone;
}

/// Not what only our own passes read.
bool writesProgramMemory(const llvm::Instruction& instruction) {
  return writesForOthers(instruction) && writtenSpace(instruction) < kBufferSpace;
}

struct ExitingArm {
  BasicBlock* fork;
  BasicBlock* other;
  llvm::SmallSetVector<BasicBlock*, 8> blocks;
};

/// Gives the return a block of its own, where all arms can end.
void isolateReturn(llvm::Function& kernel) {
  for (BasicBlock& block : kernel) {
    if (llvm::isa<llvm::ReturnInst>(block.getTerminator())) {
      block.splitBasicBlock(block.getTerminator());
      return;
    }
  }
}

llvm::SmallVector<ExitingArm, 0> findExitingArms(llvm::Function& kernel) {
  const GroupAnalysis analysis(kernel);
  const BlockOrder& order = analysis.order();
  const BlockSet beforeBarrier = blocksReaching(kernel, passesOnWrites);
  const BlockSet beforeWait = blocksReaching(kernel, waitsForOtherThreads);
  llvm::SmallVector<ExitingArm, 0> arms;
  for (unsigned index = 0; index < order.size(); ++index) {
    if (!analysis.schedule().endsInDivergentBranch(index)) {
      continue;
    }
    BasicBlock* fork = order.block(index);
    for (const unsigned side : {0, 1}) {
      BasicBlock* start = fork->getTerminator()->getSuccessor(side);
      ExitingArm arm{fork, fork->getTerminator()->getSuccessor(1 - side)};
      if (beforeWait.contains(start) || !beforeBarrier.contains(arm.other) ||
          start->getSinglePredecessor() == nullptr) {
        continue;
      }
      llvm::SmallVector<BasicBlock*> dominated;
      order.dominators().getDescendants(start, dominated);
      llvm::erase_if(dominated, [](BasicBlock* block) { return llvm::succ_empty(block); });
      if (llvm::any_of(dominated, [](BasicBlock* block) {
            return llvm::any_of(*block, writesProgramMemory);
          })) {
        arm.blocks.insert_range(dominated);
        arms.push_back(std::move(arm));
      }
    }
  }
  return arms;
}

/// Nothing that the arm defines is used beyond it but in phis, which the hub takes over.
void leadToOtherArm(const ExitingArm& arm) {
  llvm::ControlFlowHub hub;
  const auto addEdges = [&](BasicBlock* block) {
    std::array<BasicBlock*, 2> leaving{};
    for (const auto [number, next] : llvm::enumerate(llvm::successors(block))) {
      leaving.at(number) = arm.blocks.contains(next) ? nullptr : next;
    }
    if (leaving != decltype(leaving){}) {
      hub.addBranch(block, leaving[0], leaving[1]);
    }
  };
  addEdges(arm.fork);
  llvm::for_each(arm.blocks, addEdges);
  llvm::SmallVector<BasicBlock*> guards;
  hub.finalize(nullptr, guards, "exited");
}

}  // namespace

void finishExitsFirst(llvm::Function& kernel) {
  if (llvm::none_of(llvm::instructions(kernel), passesOnWrites)) {
    return;
  }
  isolateReturn(kernel);
  llvm::for_each(findExitingArms(kernel), leadToOtherArm);
}

}  // namespace anywarp::compiler
