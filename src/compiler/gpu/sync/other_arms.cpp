#include "compiler/gpu/sync/other_arms.h"

#include "compiler/passes/synchronization.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;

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

}  // namespace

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

bool hasMatchOnOtherArm(llvm::ArrayRef<Instruction*> sites, const BlockOrder& order,
                        const LaneSchedule& schedule) {
  if (sites.size() > kMostSites) {
    return false;
  }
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

}  // namespace anywarp::compiler
