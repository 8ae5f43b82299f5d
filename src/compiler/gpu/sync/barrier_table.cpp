#include "compiler/gpu/sync/barrier_table.h"

namespace anywarp::compiler {
namespace {

constexpr uint32_t kBarriers = 16;

/// The table starts with each barrier's count of earlier arrivals. Two pages follow, which rounds
/// use in turn, so that one is cleared while the other is filled. Sets have a bit for each warp.
enum PageWord : uint8_t {
  kLiveWarps = 0,
  kMovingWarps = 1,
  kWaitingWarps = 2,  // for each barrier
  kArrivingWarps = kWaitingWarps + kBarriers,
  kVotesOfWarps = kArrivingWarps + kBarriers,  // a count for each warp
  kPageWords = kVotesOfWarps + 32,
};

Exprs wholeBlock(llvm::IRBuilderBase& ir) {
  return {integer(ir, 32, 0), integer(ir, 32, 0), integer(ir, 1, 1)};
}

/// Of the waiting warps in one group of `needed`. `earlier` arrivals come before them all.
Expr votesOfGroup(Expr page, Expr waiting, Expr earlier, Expr needed, Expr group) {
  const Variable votes(page.like(0));
  repeat(waiting, [&](Expr left) {
    const Expr rank = earlier + populationCount(waiting ^ left);
    const Expr warp = trailingZeros(left) & 31;
    const Expr own = load(page + warp + uint32_t{kVotesOfWarps}, kScratchArray);
    const Expr counted = select(quotient(rank, needed) == group, own, 0);
    votes.set(votes.get() + counted);
    const Expr rest = left & (left - 1);
    return Step{rest, rest != 0};
  });
  return votes.get();
}

}  // namespace

const uint32_t BarrierTable::kWords = kBarriers + 2 * kPageWords;

BarrierTable::BarrierTable(llvm::IRBuilderBase& ir, uint32_t firstWord, uint32_t threads)
    : ir_(ir), firstWord_(firstWord), turn_(integer(ir, 32, 0)) {
  const Expr firstOfWarp = emit(ir, Intrinsic::Warp) * kWarpSize;
  repeat(firstOfWarp + emit(ir, Intrinsic::Lane), [&](Expr word) {
    update(llvm::AtomicRMWInst::And, minimum(word, kWords - 1, false) + firstWord, kScratchArray,
           word.like(0));
    const Expr next = word + threads;
    return Step{next, next < kWords};
  });
  emit(ir, Intrinsic::Barrier, wholeBlock(ir));
}

BarrierTable::Outcome BarrierTable::meet(const Request& request) const {
  const Expr turn = turn_.get();
  turn_.set(turn ^ uint32_t{kPageWords});
  const Expr page = turn + (firstWord_ + kBarriers);
  const Expr warp = emit(ir_, Intrinsic::Warp);
  const Expr self = 1 << warp;
  const Expr isMoving = ~(request.waits | request.arrives);
  const Expr ofBarrier = request.id + select(request.waits, warp.like(uint32_t{kWaitingWarps}),
                                             uint32_t{kArrivingWarps});
  Exprs written{page + uint32_t{kLiveWarps},
                page + select(isMoving, uint32_t{kMovingWarps}, ofBarrier)};
  for (const Expr set : written) {
    update(llvm::AtomicRMWInst::Or, set, kScratchArray, self);
  }
  if (request.vote) {
    written.push_back(page + warp + uint32_t{kVotesOfWarps});
    update(llvm::AtomicRMWInst::Add, written.back(), kScratchArray, *request.vote);
  }
  emit(ir_, Intrinsic::Barrier, wholeBlock(ir_));

  const auto read = [&](Expr word) { return load(word, kScratchArray); };
  const Expr settled = ~read(page + uint32_t{kMovingWarps});
  const Expr waiting = read(page + request.id + uint32_t{kWaitingWarps}) & settled;
  const Expr arriving = read(page + request.id + uint32_t{kArrivingWarps}) & settled;
  const Expr earlier = read(request.id + firstWord_);
  const Expr live = populationCount(read(written.front()));
  const Expr given = quotient(request.count - 1, kWarpSize) + 1;
  const Expr needed = select(request.count == 0, live, given);
  // Groups are filled with the earlier arrivals, then those who wait, and then the new arrivals.
  const Expr newArrivals = populationCount(arriving);
  const Expr total = earlier + populationCount(waiting) + newArrivals;
  const Expr fullGroups = quotient(total, needed);
  const Expr group = quotient(earlier + populationCount(waiting & (self - 1)), needed);
  const Expr hasArrived = (settled & self) != 0;
  Outcome outcome{.passes = hasArrived & (request.arrives | below(group, fullGroups))};
  if (request.vote) {
    outcome.votes = votesOfGroup(page, waiting, earlier, needed, group);
  }

  Exprs progress = wholeBlock(ir_);
  progress.push_back(isMoving | outcome.passes);
  outcome.isDeadlock = emit(ir_, Intrinsic::BarrierVote, progress) == 0;
  for (const Expr word : written) {
    update(llvm::AtomicRMWInst::And, word, kScratchArray, word.like(0));
  }
  runIf(hasArrived, [&] {
    const Expr unused = newArrivals + select(fullGroups == 0, earlier, 0);
    const Expr left = minimum(total - fullGroups * needed, unused, false);
    update(llvm::AtomicRMWInst::Xchg, request.id + firstWord_, kScratchArray, left);
  });
  return outcome;
}

}  // namespace anywarp::compiler
