#include "compiler/gpu/sync/zip_barriers.h"

#include <llvm/Transforms/Utils/SSAUpdater.h>

#include "compiler/gpu/sync/group_analysis.h"
#include "compiler/gpu/sync/other_arms.h"
#include "compiler/gpu/sync/plan_funnel.h"
#include "compiler/passes/normalize_control_flow.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using BarrierPair = std::array<Instruction*, 2>;

/// Each takes a new analysis of the kernel.
constexpr unsigned kMostPairs = 32;

/// The first barrier of each of two arms.
std::optional<BarrierPair> findPair(llvm::Function& kernel) {
  const GroupAnalysis analysis(kernel);
  const BlockOrder& order = analysis.order();
  llvm::SmallVector<Instruction*> sites;
  for (unsigned index = 0; index < order.size(); ++index) {
    for (Instruction& site : *order.block(index)) {
      if (const auto intrinsic = intrinsicOf(site); intrinsic && isBarrier(*intrinsic)) {
        sites.push_back(&site);
      }
    }
  }
  if (sites.size() > kMostSites) {
    return std::nullopt;
  }
  const std::vector<SiteSet> ahead = sitesAhead(sites, order);
  const auto firstOf = [&](const SiteSet& set) {
    return sites[*llvm::find_if(llvm::seq(sites.size()), [&](size_t site) { return set[site]; })];
  };
  const auto canJoin = [&](const Instruction* one, const Instruction* other) {
    return intrinsicOf(*one) == Intrinsic::Barrier && intrinsicOf(*other) == Intrinsic::Barrier &&
           order.loops().getLoopFor(one->getParent()) ==
               order.loops().getLoopFor(other->getParent());
  };
  for (Instruction* site : sites) {
    const unsigned block = order.indexOf(site->getParent());
    for (const unsigned place : llvm::make_first_range(analysis.schedule().parked(block))) {
      const SiteSet here = ahead[block] & ~ahead[place];
      const SiteSet there = ahead[place] & ~ahead[block];
      if (there.any() && here.count() == there.count() && firstOf(here) == site &&
          canJoin(site, firstOf(there))) {
        return BarrierPair{site, firstOf(there)};
      }
    }
  }
  return std::nullopt;
}

/// What one arm has made before the barrier is undefined for threads that come by the other.
void restoreDominance(const llvm::DominatorTree& dominators, BasicBlock* own, BasicBlock* other) {
  for (const llvm::DomTreeNode* node = dominators[own];
       !dominators.dominates(node->getBlock(), other); node = node->getIDom()) {
    for (Instruction& value : *node->getBlock()) {
      const auto lost = llvm::to_vector(llvm::make_pointer_range(llvm::make_filter_range(
          value.uses(), [&](const llvm::Use& use) { return !dominators.dominates(&value, use); })));
      if (lost.empty()) {
        continue;
      }
      llvm::SSAUpdater updater;
      updater.Initialize(value.getType(), "");
      updater.AddAvailableValue(node->getBlock(), &value);
      updater.AddAvailableValue(other, llvm::UndefValue::get(value.getType()));
      llvm::for_each(lost, [&](llvm::Use* use) { updater.RewriteUse(*use); });
    }
  }
}

void joinAt(llvm::Function& kernel, const BarrierPair& barriers) {
  llvm::IRBuilder<> ir(BasicBlock::Create(kernel.getContext(), "", &kernel));
  llvm::PHINode* isFirst = ir.CreatePHI(ir.getInt1Ty(), 2);
  const bool aligned =
      constantOperand(*barriers[0], 2) != 0 && constantOperand(*barriers[1], 2) != 0;
  callIntrinsic(ir, Intrinsic::Barrier, {ir.getInt32(0), ir.getInt32(0), ir.getInt1(aligned)});
  llvm::SmallVector<BasicBlock*, 2> rests;
  for (Instruction* barrier : barriers) {
    BasicBlock* before = barrier->getParent();
    isFirst->addIncoming(ir.getInt1(rests.empty()), before);
    rests.push_back(before->splitBasicBlock(barrier));
    before->getTerminator()->setSuccessor(0, isFirst->getParent());
    barrier->eraseFromParent();
  }
  ir.CreateCondBr(isFirst, rests[0], rests[1]);
  const llvm::DominatorTree dominators(kernel);
  for (const unsigned arm : {0, 1}) {
    restoreDominance(dominators, isFirst->getIncomingBlock(arm),
                     isFirst->getIncomingBlock(1 - arm));
  }
}

}  // namespace

void zipBarriers(llvm::Function& kernel, uint32_t threads) {
  if (callsTo(kernel, Intrinsic::Barrier).size() < 2 || hasPartialBarriers(kernel, threads)) {
    return;
  }
  for (unsigned pairs = 0; pairs < kMostPairs; ++pairs) {
    const std::optional<BarrierPair> pair = findPair(kernel);
    if (!pair) {
      return;
    }
    joinAt(kernel, *pair);
    normalizeLoops(*kernel.getParent());
  }
}

}  // namespace anywarp::compiler
