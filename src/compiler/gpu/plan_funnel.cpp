#include "compiler/gpu/plan_funnel.h"

#include <bitset>

#include "compiler/gpu/group_analysis.h"
#include "compiler/gpu/provenance.h"
#include "compiler/passes/forward_progress.h"
#include "compiler/passes/polling.h"
#include "compiler/passes/synchronization.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;

/// Each adds an edge that carries every live value, and a tensor-core kernel has thousands.
constexpr size_t kMostFunnelledSites = 512;
using SiteSet = std::bitset<kMostFunnelledSites>;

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

Intrinsic meetingOf(const Instruction& site) {
  return synchronizationOf(site).value_or(Synchronization{}).kind;
}

bool mayMatch(const Instruction& one, const Instruction& other) {
  if (meetingOf(one) != meetingOf(other) || meetingOf(one) == Intrinsic::Barrier) {
    return meetingOf(one) == meetingOf(other);
  }
  const std::array masks{one.getOperand(0), other.getOperand(0)};
  const auto namesOwnPath = [](const llvm::Value* mask) {
    return intrinsicOf(*mask) == Intrinsic::ActiveMask;
  };
  return llvm::none_of(masks, namesOwnPath) &&
         (masks[0] == masks[1] || !llvm::all_of(masks, llvm::IsaPred<llvm::Constant>));
}

/// For each block, the synchronizations in it and after it, without going round a loop that it is
/// in.
std::vector<SiteSet> sitesAhead(llvm::ArrayRef<Instruction*> sites, const BlockOrder& order) {
  std::vector<SiteSet> ahead(order.size());
  for (const auto [number, site] : llvm::enumerate(sites)) {
    ahead[order.indexOf(site->getParent())].set(number);
  }
  for (unsigned index = order.size(); index-- > 0;) {
    BasicBlock* block = order.block(index);
    llvm::SmallVector<BasicBlock*> later(llvm::successors(block));
    if (const llvm::Loop* loop = order.loops().getLoopFor(block);
        loop != nullptr && loop->isLoopLatch(block)) {
      loop->getExitBlocks(later);
    }
    for (const BasicBlock* next : later) {
      ahead[index] |= ahead[order.indexOf(next)];
    }
  }
  return ahead;
}

/// Whether parked threads are on their way to a match that the running ones will not come to.
bool hasMatchOnOtherArm(llvm::ArrayRef<Instruction*> sites, const BlockOrder& order,
                        const LaneSchedule& schedule) {
  const std::vector<SiteSet> ahead = sitesAhead(sites, order);
  return llvm::any_of(sites, [&](const Instruction* site) {
    const unsigned block = order.indexOf(site->getParent());
    SiteSet elsewhere;
    for (const unsigned place : llvm::make_first_range(schedule.parked(block))) {
      elsewhere |= ahead[place] & ~ahead[block];
    }
    return llvm::any_of(llvm::seq(sites.size()), [&](size_t other) {
      return elsewhere[other] && mayMatch(*site, *sites[other]);
    });
  });
}

bool isAnyBarrier(const Instruction& instruction) {
  const auto intrinsic = intrinsicOf(instruction);
  return intrinsic && isBarrier(*intrinsic);
}

bool meetAcrossPaths(llvm::ArrayRef<Instruction*> sites, const auto& analysis) {
  return sites.size() >= 2 && sites.size() <= kMostFunnelledSites &&
         hasMatchOnOtherArm(sites, analysis.order(), analysis.schedule());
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

}  // namespace

bool FunnelPlan::stopsAt(const Instruction& instruction) const {
  return suspends(instruction) || (takesWarpOperations && waitsForOthers(instruction));
}

std::optional<FunnelPlan> planFunnel(llvm::Function& kernel, const LaneAnalysis& analysis,
                                     uint32_t threads, bool runsWarpsSideBySide) {
  const auto sites = sitesOf(kernel, waitsForOthers);
  const auto barriers = sitesOf(kernel, isAnyBarrier);
  const bool fits = sites.size() <= kMostFunnelledSites;
  const bool lanesMeetAcrossPaths = meetAcrossPaths(sites, analysis);
  const bool hasPartialBarriers =
      llvm::any_of(barriers, [&](const Instruction* each) { return isForPartOf(threads, *each); });
  if (!hasPartialBarriers && !spinsOnOwnWarp(analysis) &&
      (runsWarpsSideBySide || !fits || !spinsOnOwnBlock(kernel, analysis.order()))) {
    // Barriers also meet where whole warps part.
    const bool isNeeded =
        lanesMeetAcrossPaths ||
        (fits && barriers.size() >= 2 && meetAcrossPaths(barriers, GroupAnalysis(kernel)));
    return isNeeded ? std::optional(FunnelPlan{}) : std::nullopt;
  }
  insertYields(kernel);
  const bool warpsStayWhole = !lanesMeetAcrossPaths && callsTo(kernel, Intrinsic::Yield).empty() &&
                              llvm::all_of(barriers, [&](const Instruction* each) {
                                return lanesComeTogether(*each, analysis);
                              });
  const FunnelPlan plan{.takesWarpOperations = !warpsStayWhole, .countsArrivals = true};
  if ((plan.takesWarpOperations ? sites : barriers).size() > kMostFunnelledSites) {
    throw Refusal(formatted("it has {}, and over {} places at which threads synchronize",
                            hasPartialBarriers ? "a barrier for a part of its block"
                                               : "a spin loop among the lanes of a warp",
                            kMostFunnelledSites));
  }
  return plan;
}

}  // namespace anywarp::compiler
