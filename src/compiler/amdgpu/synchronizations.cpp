#include "compiler/amdgpu/synchronizations.h"

#include "compiler/amdgpu/shuffles.h"
#include "compiler/gpu/sync/reductions.h"
#include "compiler/gpu/variable.h"
#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler::amdgpu {
namespace {

class WarpLowering {
 public:
  WarpLowering(llvm::IRBuilderBase& ir, const Waves& waves) : ir_(ir), waves_(waves) {}

  std::optional<Expr> lower(llvm::Instruction& call) const {
    const Intrinsic intrinsic = intrinsicOf(call).value_or(Intrinsic::Exit);
    const auto operand = [&](unsigned index) { return Expr(ir_, call.getOperand(index)); };
    switch (intrinsic) {
      case Intrinsic::Barrier:
        return synchronize("workgroup", id::amdgcn_s_barrier);
      case Intrinsic::WarpSync:
        return synchronize("wavefront", id::amdgcn_wave_barrier);
      case Intrinsic::Shuffle:
        return readLane(operand(1), operand(2), waves_);
      case Intrinsic::Ballot:
        return ownPart(ballot(operand(1))) & operand(0);
      case Intrinsic::ActiveMask:
        return ownPart(activeLanes());
      case Intrinsic::MatchAny:
        return match(operand(1)) & operand(0);
      default:
        const WarpReduction* reduction = findReduction(intrinsic);
        return reduction != nullptr ? std::optional(reduce(*reduction, operand(0), operand(1)))
                                    : std::nullopt;
    }
  }

 private:
  Expr synchronize(llvm::StringRef scope, id::ID barrier) const {
    const llvm::SyncScope::ID among = ir_.getContext().getOrInsertSyncScopeID(scope);
    ir_.CreateFence(llvm::AtomicOrdering::Release, among);
    native(ir_, barrier, ir_.getVoidTy());
    ir_.CreateFence(llvm::AtomicOrdering::Acquire, among);
    return {};
  }

  /// A bit for each lane of the wave that has a thread of its own.
  Expr ballot(Expr predicate) const {
    const Expr all =
        native(ir_, id::amdgcn_ballot, ir_.getIntNTy(waves_.target.waveSize), {predicate});
    return waves_.packing == Packing::Pairs ? all : all.resized(kWarpSize);
  }

  Expr activeLanes() const { return ballot(integer(ir_, 1, 1)); }

  Expr ownPart(Expr lanes) const {
    if (waves_.packing != Packing::Pairs) {
      return lanes;
    }
    const Exprs halves = split(lanes, kWarpSize);
    return select(waves_.hardwareLane(ir_) < kWarpSize, halves[0], halves[1]);
  }

  /// A loop that the whole wave goes through together. `visit` is given the first lane that is
  /// left, and says which lanes that has dealt with.
  void forActiveLanes(llvm::function_ref<Expr(Expr)> visit) const {
    repeat(activeLanes(), [&](Expr left) {
      const Expr rest = left & ~visit(trailingZeros(left));
      return Step{rest, rest != 0};
    });
  }

  Expr match(Expr value) const {
    const Variable matching(integer(ir_, 32, 0));
    forActiveLanes([&](Expr lane) {
      const Expr same = value == native(id::amdgcn_readlane, {value, lane.resized(32)});
      const Expr lanes = ballot(same);
      matching.set(select(same, ownPart(lanes), matching.get()));
      return lanes;
    });
    return matching.get();
  }

  Expr reduce(const WarpReduction& reduction, Expr members, Expr value) const {
    if (members.constant() == UINT32_MAX) {
      return reduceWholeWarp(reduction, value);
    }
    // Groups of lanes with different masks may be here together.
    const Variable result(value.like(reduction.identity));
    forActiveLanes([&](Expr lane) {
      const Expr bit = lane.like(1) << lane;
      const Expr next =
          reduction.combine(result.get(), native(id::amdgcn_readlane, {value, lane.resized(32)}));
      result.set(select((ownPart(bit) & members) != 0, next, result.get()));
      return bit;
    });
    return result.get();
  }

  /// Lanes that have exited take part with the identity, in LLVM's whole-wave mode.
  Expr reduceWholeWarp(const WarpReduction& reduction, Expr value) const {
    value = native(id::amdgcn_set_inactive, {value, value.like(reduction.identity)});
    // Once a group agrees, its mirror image is as good as its neighbour, and DPP has that.
    for (const uint8_t flipped : {1, 2, 7, 15, 16}) {
      LanePattern pattern{};
      for (uint8_t lane = 0; lane < kWarpSize; ++lane) {
        pattern[lane] = lane ^ flipped;
      }
      value = reduction.combine(value, readByPattern(value, pattern, waves_).value());
    }
    return native(id::amdgcn_strict_wwm, {value});
  }

  llvm::IRBuilderBase& ir_;
  const Waves& waves_;
};

}  // namespace

void lowerSynchronizations(llvm::Function& function, const Waves& waves) {
  if (rewrite(function, [&](llvm::IRBuilderBase& ir, llvm::Instruction& call) {
        return WarpLowering(ir, waves).lower(call);
      })) {
    promoteVariables(function);
  }
}

bool clearScratchWords(llvm::Function& kernel, const Waves& waves) {
  if (llvm::none_of(llvm::instructions(kernel), [](const llvm::Instruction& access) {
        return isAccess(access) && accessedSpace(access) == kScratchArray;
      })) {
    return false;
  }
  llvm::IRBuilder<> ir(&*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  const uint32_t words = kAbsentLanesWords + llvm::divideCeil(waves.threads, kWarpSize);
  for (uint32_t first = 0; first < words; first += waves.threads) {
    const Expr index = minimum(waves.thread(ir) + first, words - 1, false);
    store(index, kScratchArray, index.like(0));
  }
  callIntrinsic(ir, Intrinsic::Barrier, {ir.getInt32(0), ir.getInt32(0), ir.getTrue()});
  return true;
}

}  // namespace anywarp::compiler::amdgpu
