#include "compiler/gpu/matrix/whole_warps.h"

#include <llvm/Analysis/PostDominators.h>

#include "compiler/ir/matrix/product.h"
#include "compiler/passes/lane_analysis.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;

/// Finds the blocks that all lanes of a warp run, or none, and the branches that lead there.
class WholeBlocks {
 public:
  WholeBlocks(llvm::Function& kernel, const BlockOrder& order)
      : order_(order), postDominators_(kernel) {
    for (BasicBlock& block : kernel) {
      if (llvm::any_of(block, isMatrixOperation)) {
        whole_.insert(&block);
      }
    }
    for (size_t i = 0; i < whole_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
      findGuardOf(whole_[i]);
      findExitsAround(whole_[i]);
    }
  }

  bool isUnanimous(BasicBlock* block) const { return unanimous_.contains(block); }

 private:
  void addBranch(BasicBlock* block) {
    unanimous_.insert(block);
    whole_.insert(block);
  }

  /// The one edge by which lanes come to the block, if all that take it do.
  void findGuardOf(BasicBlock* block) {
    const llvm::Loop* loop = order_.loops().getLoopFor(block);
    for (unsigned index = order_.indexOf(block); index != 0; index = order_.parent(index)) {
      BasicBlock* start = order_.block(index);
      if (order_.loops().getLoopFor(start) != loop || !postDominators_.dominates(block, start)) {
        return;
      }
      BasicBlock* fork = start->getSinglePredecessor();
      if (loop != nullptr && start == loop->getHeader()) {
        whole_.insert(loop->getLoopPreheader());
      } else if (fork != nullptr && order_.loops().getLoopFor(fork) == loop &&
                 !postDominators_.dominates(block, fork)) {
        addBranch(fork);
      }
    }
  }

  /// Lanes that stay in the loop there come to the block again, and the others do not.
  void findExitsAround(BasicBlock* block) {
    const llvm::Loop* loop = order_.loops().getLoopFor(block);
    BasicBlock* exiting = loop != nullptr ? loop->getExitingBlock() : nullptr;
    if (exiting == nullptr || order_.loops().getLoopFor(exiting) != loop ||
        !order_.dominators().dominates(exiting, loop->getLoopLatch())) {
      return;
    }
    if (order_.dominators().dominates(block, loop->getLoopLatch())) {
      addBranch(exiting);
      whole_.insert(loop->getLoopPreheader());
    }
  }

  const BlockOrder& order_;
  llvm::PostDominatorTree postDominators_;
  llvm::SetVector<BasicBlock*> whole_;
  BlockSet unanimous_;
};

}  // namespace

void assumeWholeWarps(llvm::Function& kernel) {
  const LaneAnalysis analysis(kernel);
  const WholeBlocks blocks(kernel, analysis.order());
  for (BasicBlock& block : kernel) {
    auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
    if (blocks.isUnanimous(&block) && !analysis.shape(branch->getCondition()).isUniform()) {
      llvm::IRBuilder<> ir(branch);
      const Expr votes =
          emit(ir, Intrinsic::Ballot, {integer(ir, 32, UINT32_MAX), {ir, branch->getCondition()}});
      branch->setCondition((votes != 0).get());
    }
  }
}

}  // namespace anywarp::compiler
