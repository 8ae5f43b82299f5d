#include "compiler/passes/normalize_control_flow.h"

#include <llvm/Analysis/CFG.h>

#include "compiler/ir/llvm_passes.h"
#include "compiler/ir/pipeline.h"
#include "compiler/passes/synchronization.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Value;

void returnInsteadOfExit(llvm::Function& kernel) {
  const auto exits = callsTo(kernel, Intrinsic::Exit);
  for (llvm::CallInst* exit : llvm::reverse(exits)) {
    BasicBlock* block = exit->getParent();
    llvm::changeToUnreachable(exit);
    llvm::ReplaceInstWithInst(block->getTerminator(),
                              llvm::ReturnInst::Create(kernel.getContext()));
  }
}

/// The blocks from which every path ends the kernel.
llvm::SetVector<BasicBlock*> doomedBlocks(llvm::Function& function) {
  llvm::SetVector<BasicBlock*> doomed;
  for (BasicBlock& block : function) {
    if (llvm::isa<llvm::UnreachableInst>(block.getTerminator())) {
      doomed.insert(&block);
    }
  }
  for (size_t i = 0; i < doomed.size(); ++i) {
    for (BasicBlock* source : llvm::predecessors(doomed[i])) {
      if (llvm::all_of(llvm::successors(source),
                       [&](BasicBlock* next) { return doomed.contains(next); })) {
        doomed.insert(source);
      }
    }
  }
  return doomed;
}

void appendReturn(BasicBlock* block) {
  llvm::Type* type = block->getParent()->getReturnType();
  llvm::IRBuilder<>(block).CreateRet(type->isVoidTy() ? nullptr : llvm::PoisonValue::get(type));
}

/// Once one lane fails an assertion the others need not go on, so the test need not split the warp.
void failTogether(llvm::BranchInst& branch, unsigned failingArm) {
  BasicBlock* block = branch.getParent();
  BasicBlock* failing = branch.getSuccessor(failingArm);
  BasicBlock* passing = branch.getSuccessor(1 - failingArm);
  llvm::IRBuilder<> ir(&branch);
  Value* fails = failingArm == 0 ? branch.getCondition() : ir.CreateNot(branch.getCondition());
  BasicBlock* sort = BasicBlock::Create(ir.getContext(), "some.fail", block->getParent());
  BasicBlock* stop = BasicBlock::Create(ir.getContext(), "others.stop", block->getParent());
  ir.CreateCondBr(callIntrinsic(ir, Intrinsic::AnyLane, fails), sort, passing,
                  llvm::MDBuilder(ir.getContext()).createUnlikelyBranchWeights());
  branch.eraseFromParent();
  failing->replacePhiUsesWith(block, sort);
  llvm::IRBuilder<>(sort).CreateCondBr(fails, failing, stop);
  appendReturn(stop);
}

/// Paths that trap get an edge to the return, which makes it the last block that a warp runs.
void leadTrapsToReturn(llvm::Function& function) {
  const auto doomed = doomedBlocks(function);
  for (BasicBlock* block : llvm::to_vector(llvm::make_pointer_range(function))) {
    auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
    if (branch != nullptr && branch->isConditional() &&
        doomed.contains(branch->getSuccessor(0)) != doomed.contains(branch->getSuccessor(1))) {
      failTogether(*branch, doomed.contains(branch->getSuccessor(0)) ? 0 : 1);
    } else if (llvm::isa<llvm::UnreachableInst>(block->getTerminator())) {
      block->getTerminator()->eraseFromParent();
      const auto* last = block->empty() ? nullptr : llvm::dyn_cast<llvm::CallInst>(&block->back());
      if (last == nullptr || !last->doesNotReturn()) {
        llvm::IRBuilder<> ir(block);
        callIntrinsic(ir, Intrinsic::Trap, ir.getInt32(static_cast<uint32_t>(Trap::Instruction)));
      }
      appendReturn(block);
    }
  }
}

/// The most lanes that anything on the way from the header to the latch waits for.
Participants participantsOfCycle(BasicBlock* header, BasicBlock* latch) {
  llvm::SetVector<BasicBlock*> cycle;
  cycle.insert(header);
  cycle.insert(latch);
  for (size_t i = 1; i < cycle.size(); ++i) {
    cycle.insert_range(llvm::predecessors(cycle[i]));
  }
  Participants most = Participants::Alone;
  for (const BasicBlock* block : cycle) {
    for (const llvm::Instruction& instruction : *block) {
      most = std::max(most, participantsOf(instruction));
    }
  }
  return most;
}

/// Nested loops can share a header. Taken as one loop, lanes that leave the inner one early would
/// reach the outer one's barrier alone: a warp would have to bail out, and a shader to fail. So
/// cycles that wait for fewer lanes become inner loops, with headers of their own.
void separateSharedHeaders(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  llvm::MapVector<BasicBlock*, llvm::SmallDenseMap<BasicBlock*, Participants>> latchesOf;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    llvm::SmallVector<BasicBlock*> latches;
    loop->getLoopLatches(latches);
    if (latches.size() == 1) {
      continue;
    }
    for (BasicBlock* latch : latches) {
      latchesOf[loop->getHeader()][latch] = participantsOfCycle(loop->getHeader(), latch);
    }
  }
  for (const auto& [header, latches] : latchesOf) {
    for (const Participants least :
         {Participants::Block, Participants::WholeWarp, Participants::Named}) {
      llvm::SmallSetVector<BasicBlock*, 4> outer;
      bool hasInner = false;
      for (BasicBlock* source : llvm::predecessors(header)) {
        if (const auto latch = latches.find(source);
            latch == latches.end() || latch->second >= least) {
          outer.insert(source);
        } else {
          hasInner = true;
        }
      }
      if (hasInner) {
        llvm::SplitBlockPredecessors(header, outer.getArrayRef(), ".outer");
      }
    }
  }
}

bool endsOddly(const llvm::Instruction& instruction) {
  return instruction.isTerminator() && !llvm::isa<llvm::BranchInst, llvm::ReturnInst>(instruction);
}

const Value* findSecondReturn(const llvm::Function& function) {
  unsigned returns = 0;
  return findInstruction(function, [&](const llvm::Instruction& instruction) {
    return llvm::isa<llvm::ReturnInst>(instruction) && ++returns == 2;
  });
}

/// The branch that closes a cycle whose target does not dominate it.
const Value* findIrreducibleEdge(const llvm::Function& function) {
  const llvm::DominatorTree dominators(const_cast<llvm::Function&>(function));
  llvm::SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> backEdges;
  llvm::FindFunctionBackedges(function, backEdges);
  const auto* found = llvm::find_if(
      backEdges, [&](const auto& edge) { return !dominators.dominates(edge.second, edge.first); });
  return found != backEdges.end() ? found->first->getTerminator() : nullptr;
}

const Value* findUnsimplifiedLoop(const llvm::Function& function) {
  const llvm::LoopInfo loops(llvm::DominatorTree(const_cast<llvm::Function&>(function)));
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (!loop->isLoopSimplifyForm()) {
      return loop->getHeader()->getTerminator();
    }
  }
  return nullptr;
}

const Value* findEscapeFromLoop(const llvm::Function& function) {
  const llvm::LoopInfo loops(llvm::DominatorTree(const_cast<llvm::Function&>(function)));
  return findInstruction(function, [&](const llvm::Instruction& definition) {
    const llvm::Loop* loop = loops.getLoopFor(definition.getParent());
    return loop != nullptr && llvm::any_of(definition.uses(), [&](const llvm::Use& use) {
             const auto* user = llvm::cast<llvm::Instruction>(use.getUser());
             const auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
             return !loop->contains(phi != nullptr ? phi->getIncomingBlock(use)
                                                   : user->getParent());
           });
  });
}

constexpr std::array kControlFlowRules{
    forbid<endsOddly>("a block ends in a branch or a return"),
    Rule{"a function has at most one return", findSecondReturn},
    Rule{"a cycle has one entry", findIrreducibleEdge},
    Rule{"a loop has a preheader, one latch and exits of its own", findUnsimplifiedLoop},
    Rule{"a value leaves its loop through a phi", findEscapeFromLoop},
};

}  // namespace

const Form kNormalizedControlFlow{"normalized control flow", kControlFlowRules};

void normalizeControlFlow(llvm::Function& kernel) {
  llvm::Module& module = *kernel.getParent();
  returnInsteadOfExit(kernel);
  runLlvmPasses(module, "lower-switch");
  for (llvm::Function* function : definedFunctions(module)) {
    llvm::EliminateUnreachableBlocks(*function);
    leadTrapsToReturn(*function);
    separateSharedHeaders(*function);
  }
  normalizeLoops(module);
}

void normalizeLoops(llvm::Module& module) {
  // fix-irreducible miscompiles graphs that have critical edges.
  runLlvmPasses(module,
                "lower-switch,mergereturn,break-crit-edges,fix-irreducible,loop-simplify,break-"
                "crit-edges,lcssa");
}

}  // namespace anywarp::compiler
