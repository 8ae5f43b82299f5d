#include "compiler/passes/normalize_control_flow.h"

#include "compiler/ir/llvm_passes.h"
#include "compiler/ir/pipeline.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;

void returnInsteadOfExit(llvm::Function& kernel) {
  for (llvm::CallInst* exit : llvm::reverse(callsTo(kernel, Intrinsic::Exit))) {
    BasicBlock* block = exit->getParent();
    llvm::changeToUnreachable(exit);
    llvm::ReplaceInstWithInst(block->getTerminator(),
                              llvm::ReturnInst::Create(kernel.getContext()));
  }
}

/// Running off the end must not run whatever code comes next.
void trapWhereUnreachable(llvm::Function& function) {
  for (BasicBlock& block : function) {
    if (!llvm::isa<llvm::UnreachableInst>(block.getTerminator())) {
      continue;
    }
    const auto* last = llvm::dyn_cast_or_null<llvm::CallInst>(block.getTerminator()->getPrevNode());
    if (last == nullptr || !last->doesNotReturn()) {
      llvm::IRBuilder<> builder(block.getTerminator());
      callIntrinsic(builder, Intrinsic::Trap,
                    builder.getInt32(static_cast<uint32_t>(Trap::Instruction)));
    }
  }
}

bool meetsOtherLanes(const BasicBlock& block) {
  return llvm::any_of(block, [](const llvm::Instruction& instruction) {
    const auto intrinsic = intrinsicOf(instruction);
    return intrinsic && (isBarrier(*intrinsic) || takesMembers(*intrinsic));
  });
}

bool cycleMeetsOtherLanes(BasicBlock* header, BasicBlock* latch) {
  llvm::SetVector<BasicBlock*> cycle;
  cycle.insert(header);
  cycle.insert(latch);
  for (size_t i = 1; i < cycle.size(); ++i) {
    cycle.insert_range(llvm::predecessors(cycle[i]));
  }
  return llvm::any_of(cycle, [](const BasicBlock* block) { return meetsOtherLanes(*block); });
}

/// Two nested loops can share a header. Taken as one loop, lanes that leave the inner one early
/// would reach the outer one's barrier alone, so the inner one gets a header of its own.
void separateSharedHeaders(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  llvm::SmallVector<std::pair<BasicBlock*, llvm::SmallSetVector<BasicBlock*, 4>>> splits;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (loop->getNumBackEdges() < 2) {
      continue;
    }
    BasicBlock* header = loop->getHeader();
    llvm::SmallSetVector<BasicBlock*, 4> outer;
    bool hasInner = false;
    for (BasicBlock* source : llvm::predecessors(header)) {
      if (!loop->contains(source) || cycleMeetsOtherLanes(header, source)) {
        outer.insert(source);
      } else {
        hasInner = true;
      }
    }
    if (hasInner) {
      splits.emplace_back(header, outer);
    }
  }
  for (const auto& [header, outer] : splits) {
    llvm::SplitBlockPredecessors(header, outer.getArrayRef(), ".outer");
  }
}

}  // namespace

void normalizeControlFlow(llvm::Function& kernel) {
  llvm::Module& module = *kernel.getParent();
  returnInsteadOfExit(kernel);
  runLlvmPasses(module, "lower-switch");
  for (llvm::Function* function : definedFunctions(module)) {
    llvm::EliminateUnreachableBlocks(*function);
    trapWhereUnreachable(*function);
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
