#include "compiler/gpu/sync/plan_funnel.h"

#include "compiler/gpu/provenance.h"
#include "compiler/gpu/sync/group_analysis.h"
#include "compiler/gpu/sync/other_arms.h"
#include "compiler/gpu/sync/spin_partners.h"
#include "compiler/passes/forward_progress.h"
#include "compiler/passes/polling.h"
#include "compiler/passes/synchronization.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;

bool isSynchronization(const Instruction& instruction) {
  return synchronizationOf(instruction).has_value();
}

/// A mask of 0 only keeps the lanes that are there in step.
bool waitsForOthers(const Instruction& instruction) {
  const auto site = synchronizationOf(instruction);
  return site && (site->members == nullptr ||
                  !llvm::PatternMatch::match(site->members, llvm::PatternMatch::m_Zero()));
}

llvm::SmallVector<Instruction*> sitesOf(llvm::Function& kernel, InstructionTest isSite) {
  return llvm::to_vector(
      llvm::make_pointer_range(llvm::make_filter_range(llvm::instructions(kernel), isSite)));
}

bool isAnyBarrier(const Instruction& instruction) {
  const auto intrinsic = intrinsicOf(instruction);
  return intrinsic && isBarrier(*intrinsic);
}

bool meetAcrossPaths(llvm::ArrayRef<Instruction*> sites, const auto& analysis) {
  return hasMatchOnOtherArm(sites, analysis.order(), analysis.schedule());
}

bool isForPartOf(uint32_t threads, const Instruction& barrier) {
  const auto* count = llvm::dyn_cast<llvm::ConstantInt>(barrier.getOperand(1));
  return intrinsicOf(barrier) == Intrinsic::BarrierArrive || count == nullptr ||
         (!count->isZero() && !count->equalsInt(llvm::alignTo(threads, kWarpSize)));
}

bool lanesComeTogether(const Instruction& barrier, const LaneAnalysis& analysis) {
  return constantOperand(barrier, 2) != 0 ||
         analysis.schedule().parked(analysis.order().indexOf(barrier.getParent())).empty();
}

/// Whether a loop spins on memory that only its own block writes.
bool spinsOnOwnBlock(llvm::Function& kernel, const BlockOrder& order) {
  auto loops = order.loops().getLoopsInPreorder();
  llvm::erase_if(loops, [&](const llvm::Loop* loop) { return !spins(*loop, order.dominators()); });
  if (loops.empty()) {
    return false;
  }
  const Provenance provenance(kernel);
  const auto watchesBlock = [&](Instruction& access) {
    return isAccess(access) && access.isAtomic() && !access.use_empty() &&
           (llvm::getAtomicSyncScopeID(&access) == llvm::SyncScope::SingleThread ||
            (provenance.of(pointerUse(access)) & Provenance::kShared) != 0);
  };
  return llvm::any_of(loops, [&](const llvm::Loop* loop) {
    return llvm::any_of(loop->blocks(),
                        [&](BasicBlock* block) { return llvm::any_of(*block, watchesBlock); });
  });
}

bool spinsOnBlockedThreads(llvm::Function& kernel, const LaneAnalysis& analysis,
                           WarpScheduling scheduling) {
  if (scheduling == WarpScheduling::InPairs) {
    return spinsForOtherWarps(kernel);
  }
  return spinsForOtherLanes(analysis) ||
         (scheduling == WarpScheduling::InTurns && spinsOnOwnBlock(kernel, analysis.order()));
}

/// Whether some threads may be parked on their way to a barrier while others are at one.
bool mayWaitElsewhere(llvm::Function& kernel, llvm::ArrayRef<Instruction*> barriers,
                      const auto& analysis) {
  const BlockSet before = blocksReaching(kernel, isAnyBarrier);
  return llvm::any_of(barriers, [&](const Instruction* barrier) {
    const auto& parked = analysis.schedule().parked(analysis.order().indexOf(barrier->getParent()));
    return llvm::any_of(llvm::make_first_range(parked), [&](unsigned place) {
      return before.contains(analysis.order().block(place));
    });
  });
}

}  // namespace

bool FunnelPlan::stopsAt(const Instruction& instruction) const {
  return suspends(instruction) || (takesWarpOperations && waitsForOthers(instruction));
}

bool hasPartialBarriers(llvm::Function& kernel, uint32_t threads) {
  return llvm::any_of(sitesOf(kernel, isAnyBarrier),
                      [&](const Instruction* each) { return isForPartOf(threads, *each); });
}

std::optional<FunnelPlan> planFunnel(llvm::Function& kernel, const LaneAnalysis& analysis,
                                     uint32_t threads, WarpScheduling scheduling) {
  const auto barriers = sitesOf(kernel, isAnyBarrier);
  const bool isLarge = sitesOf(kernel, isSynchronization).size() > kMostSites;
  const auto refuseIfLarge = [&](const char* cause) {
    if (isLarge) {
      throw Refusal(formatted("it has {}, and over {} places at which threads synchronize", cause,
                              kMostSites));
    }
  };
  const bool lanesMeetAcrossPaths =
      !isLarge && meetAcrossPaths(sitesOf(kernel, waitsForOthers), analysis);
  const bool barriersTakeWholeWarps = llvm::all_of(
      barriers, [&](const Instruction* each) { return lanesComeTogether(*each, analysis); });
  const bool isPartial = hasPartialBarriers(kernel, threads);
  if (isPartial || spinsOnOwnWarp(analysis) ||
      (!isLarge && spinsOnBlockedThreads(kernel, analysis, scheduling))) {
    refuseIfLarge(isPartial ? "a barrier for a part of its block"
                            : "a spin loop among the lanes of a warp");
    insertYields(kernel);
    const bool warpsStayWhole = !lanesMeetAcrossPaths && barriersTakeWholeWarps &&
                                callsTo(kernel, Intrinsic::Yield).empty();
    return FunnelPlan{.takesWarpOperations = !warpsStayWhole,
                      .countsArrivals = true,
                      .yieldsToWarps = scheduling == WarpScheduling::InTurns};
  }
  const bool anyBarriersMeet = scheduling >= WarpScheduling::Apart;
  // Barriers also meet where whole warps part.
  if (lanesMeetAcrossPaths || (!anyBarriersMeet && barriers.size() >= 2 &&
                               meetAcrossPaths(barriers, GroupAnalysis(kernel)))) {
    refuseIfLarge("barriers on opposite arms of a branch");
    return FunnelPlan{};
  }
  if (anyBarriersMeet && !barriers.empty() &&
      (scheduling == WarpScheduling::InPairs
           ? mayWaitElsewhere(kernel, barriers, GroupAnalysis(kernel))
           : mayWaitElsewhere(kernel, barriers, analysis))) {
    if (!barriersTakeWholeWarps || barriers.size() > kMostSites) {
      refuseIfLarge("barriers that threads may come to at different times");
    }
    return FunnelPlan{.takesWarpOperations = !barriersTakeWholeWarps};
  }
  return std::nullopt;
}

}  // namespace anywarp::compiler
