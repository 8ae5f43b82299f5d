#include "compiler/spirv/lower/synchronizations.h"

#include "compiler/gpu/sync/reductions.h"
#include "compiler/passes/trace_locals.h"
#include "compiler/spirv/lower/indices.h"
#include "compiler/spirv/lower/shuffle_runs.h"
#include "compiler/spirv/lower/structurize.h"

namespace anywarp::compiler::spirv {
namespace {

/// In the order of kWarpReductions.
constexpr std::array<spv::Op, kWarpReductions.size()> kReductionInstructions{
    spv::OpGroupNonUniformIAdd,      spv::OpGroupNonUniformSMin,
    spv::OpGroupNonUniformUMin,      spv::OpGroupNonUniformSMax,
    spv::OpGroupNonUniformUMax,      spv::OpGroupNonUniformBitwiseAnd,
    spv::OpGroupNonUniformBitwiseOr, spv::OpGroupNonUniformBitwiseXor};

class SynchronizationLowering {
 public:
  SynchronizationLowering(llvm::Function& kernel, const Workgroup& workgroup, const Traits& traits,
                          uint32_t firstWord)
      : workgroup_(workgroup),
        traits_(traits),
        firstWord_(firstWord),
        width_(traits.warpWidth),
        spansSubgroups_(traits.subgroupSize < width_),
        ir_(&kernel.getEntryBlock().front()) {
    for (llvm::AllocaInst** variable :
         {&exchangeTurn_, &voteTurn_, &votesBefore_, &otherVotesBefore_}) {
      *variable = ir_.CreateAlloca(ir_.getInt32Ty());
      ir_.CreateStore(ir_.getInt32(0), *variable);
    }
  }

  uint32_t exchangeWords() const { return mostOffered_ * slotWords(); }

  /// Where each is a barrier, a run of shuffles whose values are ready at the first shares one. The
  /// portable matrix product has dozens, and a driver's time to compile grows with their square.
  void lowerRunsOfShuffles(llvm::BasicBlock& block) {
    constexpr uint32_t kMostWordsAtOnce = 1024;
    const uint32_t mostValues = std::clamp(kMostWordsAtOnce / workgroup_.invocations(), 1U, 8U);
    for (const ShuffleRun& run :
         spansSubgroups_ ? findShuffleRuns(block, mostValues) : std::vector<ShuffleRun>()) {
      ir_.SetInsertPoint(run.front().call);
      Exprs values;
      for (const auto [call, slot] : run) {
        if (slot == values.size()) {
          values.emplace_back(ir_, call->getOperand(1));
        }
      }
      const Expr offered = offerAll(values);
      for (const auto [call, slot] : run) {
        ir_.SetInsertPoint(call);
        call->replaceAllUsesWith(
            read(offered + slot * slotWords(), {ir_, call->getOperand(2)}).get());
        call->eraseFromParent();
      }
    }
  }

  std::optional<Expr> lower(llvm::Instruction& call) {
    const auto intrinsic = intrinsicOf(call);
    if (!intrinsic) {
      return std::nullopt;
    }
    ir_.SetInsertPoint(&call);
    const auto operand = [&](unsigned index) { return Expr(ir_, call.getOperand(index)); };
    const Expr present = isPresentAt(ir_, call);
    switch (*intrinsic) {
      case Intrinsic::Barrier:
        controlBarrier(ir_, spv::ScopeWorkgroup);
        return Expr();
      case Intrinsic::BarrierVote:
        return countVotes(select(present, operand(3), 0));
      case Intrinsic::WarpSync:
        synchronizeWarp();
        return Expr();
      case Intrinsic::Shuffle:
        return read(offer(operand(1)), operand(2));
      case Intrinsic::Ballot:
        return ballot(select(present, operand(1), 0)) & operand(0);
      case Intrinsic::ActiveMask:
        return ballot(present);
      case Intrinsic::MatchAny:
        return match(operand(1)) & ballot(present) & operand(0);
      default:
        const WarpReduction* reduction = findReduction(*intrinsic);
        require(reduction != nullptr, "only synchronizations are left of thread IR");
        return reduce(*reduction, operand(0), operand(1), present);
    }
  }

 private:
  Expr word(uint32_t value) { return integer(ir_, 32, value); }
  Expr valueOf(llvm::AllocaInst* variable) {
    return {ir_, ir_.CreateLoad(ir_.getInt32Ty(), variable)};
  }
  Expr invocation() { return invocationIndex(ir_, workgroup_, traits_); }

  /// Lavapipe takes a subgroup's barrier for the workgroup's. Its lanes run in step without one.
  void synchronizeWarp() {
    if (spansSubgroups_ || !traits_.lavapipe) {
      controlBarrier(ir_, spansSubgroups_ ? spv::ScopeWorkgroup : spv::ScopeSubgroup);
    } else {
      memoryBarrier(ir_, spv::ScopeSubgroup, llvm::AtomicOrdering::AcquireRelease);
    }
  }

  /// Where the warp starts in its subgroup, and which lane is its first. Only a subgroup of several
  /// warps, and only a warp that is scaled down, has other than 0.
  Expr startInSubgroup() { return invocation() & ((traits_.subgroupSize - 1) & ~(width_ - 1)); }
  Expr firstLane() { return invocation() & ((kWarpSize - 1) & ~(width_ - 1)); }

  /// Two places are used in turn. So one barrier is enough: before a place is written again,
  /// another has been passed, and all have read it.
  Expr takeTurn(llvm::AllocaInst* turn) {
    const Expr now = valueOf(turn);
    ir_.CreateStore((now ^ 1).get(), turn);
    return now;
  }

  /// The counters only grow, and each invocation remembers where they stood.
  Expr countVotes(Expr vote) {
    const Expr counter = takeTurn(voteTurn_) + uint32_t{kVoteWords};
    update(llvm::AtomicRMWInst::Add, counter, kScratchArray, vote.resized(32));
    controlBarrier(ir_, spv::ScopeWorkgroup);
    const Expr total = load(counter, kScratchArray);
    const Expr votes = total - valueOf(votesBefore_);
    ir_.CreateStore(valueOf(otherVotesBefore_).get(), votesBefore_);
    ir_.CreateStore(total.get(), otherVotesBefore_);
    return votes;
  }

  /// Lets the other lanes read a value, by the handle that this gives, until the next offer.
  Expr offer(Expr value) { return spansSubgroups_ ? offerAll({value}) : value; }

  /// Their handles are slotWords() apart.
  Expr offerAll(llvm::ArrayRef<Expr> values) {
    mostOffered_ = std::max<uint32_t>(mostOffered_, values.size());
    const Expr row = takeTurn(exchangeTurn_) * workgroup_.invocations() + firstWord_;
    for (const auto [slot, value] : llvm::enumerate(values)) {
      store(row + invocation() + slot * slotWords(), kScratchArray, value);
    }
    controlBarrier(ir_, spv::ScopeWorkgroup, workgroupSemantics());
    return row + (invocation() & ~(width_ - 1));
  }

  uint32_t slotWords() const { return 2 * workgroup_.invocations(); }

  /// If it is the own lane with constant bits flipped, which GPUs do without an index.
  std::optional<uint32_t> bitsFlippedIn(Expr lane) const {
    namespace match = llvm::PatternMatch;
    llvm::Value* own = nullptr;
    uint64_t bits = 0;
    if (!match::match(lane.get(), match::m_Xor(match::m_Value(own), match::m_ConstantInt(bits)))) {
      return std::nullopt;
    }
    if (llvm::Value* wider = nullptr; match::match(
            own, match::m_And(match::m_Value(wider), match::m_SpecificInt(kWarpSize - 1)))) {
      own = wider;
    }
    const bool isOwn =
        isInput(*own, Input::BuiltIn) && constantOperand(*llvm::cast<llvm::Instruction>(own), 0) ==
                                             spv::BuiltInSubgroupLocalInvocationId;
    return isOwn ? std::optional<uint32_t>(bits & (width_ - 1)) : std::nullopt;
  }

  Expr read(Expr offered, Expr lane) {
    const Expr inWarp = lane & (width_ - 1);
    if (spansSubgroups_) {
      return load(offered + inWarp, kScratchArray);
    }
    if (const std::optional<uint32_t> flipped = bitsFlippedIn(lane)) {
      return instruction(spv::OpGroupNonUniformShuffleXor, offered.type(),
                         {word(spv::ScopeSubgroup), offered, word(*flipped)}, false);
    }
    return instruction(spv::OpGroupNonUniformShuffle, offered.type(),
                       {word(spv::ScopeSubgroup), offered, startInSubgroup() | inWarp}, false);
  }

  Expr ballot(Expr predicate) {
    const Expr words =
        instruction(spv::OpGroupNonUniformBallot, llvm::FixedVectorType::get(ir_.getInt32Ty(), 4),
                    {word(spv::ScopeSubgroup), predicate}, false);
    const Expr start = startInSubgroup();
    const Expr bits =
        instruction(spv::OpVectorExtractDynamic, ir_.getInt32Ty(), {words, start >> 5});
    if (!spansSubgroups_) {
      return ((bits >> (start & 31)) & llvm::maxUIntN(width_)) << firstLane();
    }
    const Expr offered = offer(bits);
    Expr all = word(0);
    for (uint32_t lane = 0; lane < width_; lane += traits_.subgroupSize) {
      all = all | (read(offered, word(lane)) << lane);
    }
    return all << firstLane();
  }

  Expr match(Expr value) {
    Expr different = word(0);
    for (const Expr half : split(value, 32)) {
      const Expr offered = offer(half);
      for (uint32_t lane = 0; lane < width_; ++lane) {
        different = different | select(read(offered, word(lane)) != half, word(1U << lane), 0);
      }
    }
    return (~different & llvm::maxUIntN(width_)) << firstLane();
  }

  Expr reduce(const WarpReduction& reduction, Expr members, Expr value, Expr present) {
    if (traits_.subgroupSize == width_ && members.constant() == UINT32_MAX) {
      const spv::Op op = kReductionInstructions.at(&reduction - kWarpReductions.data());
      return instruction(op, value.type(), {word(spv::ScopeSubgroup), value}, false);
    }
    // Groups of lanes with different masks may be here together.
    const Expr taking = (ballot(present) & members) >> firstLane();
    const Expr offered = offer(value);
    Expr result = word(reduction.identity);
    for (uint32_t lane = 0; lane < width_; ++lane) {
      const Expr next = reduction.combine(result, read(offered, word(lane)));
      result = select((taking & (1U << lane)) != 0, next, result);
    }
    return result;
  }

  const Workgroup& workgroup_;
  const Traits& traits_;
  uint32_t firstWord_;
  uint32_t width_;
  bool spansSubgroups_;
  uint32_t mostOffered_ = 0;
  llvm::IRBuilder<> ir_;
  llvm::AllocaInst* exchangeTurn_ = nullptr;
  llvm::AllocaInst* voteTurn_ = nullptr;
  llvm::AllocaInst* votesBefore_ = nullptr;
  llvm::AllocaInst* otherVotesBefore_ = nullptr;
};

bool usesScratch(llvm::Function& kernel) {
  return llvm::any_of(llvm::instructions(kernel), [](llvm::Instruction& access) {
    return isAccess(access) && accessedSpace(access) == kScratchArray;
  });
}

void clearScratch(llvm::Function& kernel, const Workgroup& workgroup) {
  llvm::IRBuilder<> ir(&kernel.getEntryBlock().front());
  const uint32_t words = kAbsentLanesWords + llvm::divideCeil(workgroup.invocations(), kWarpSize);
  for (uint32_t first = 0; first < words; first += workgroup.invocations()) {
    const Expr index = builtIn(ir, spv::BuiltInLocalInvocationIndex) + first;
    store(minimum(index, words - 1, false), kScratchArray, index.like(0));
  }
  controlBarrier(ir, spv::ScopeWorkgroup);
}

}  // namespace

bool needsWorkgroup(const llvm::Instruction& instruction, const Traits& traits) {
  const auto intrinsic = intrinsicOf(instruction);
  const bool ofWarp = intrinsic && (takesMembers(*intrinsic) || intrinsic == Intrinsic::ActiveMask);
  return ofWarp ? traits.subgroupSize < traits.warpWidth : intrinsic && isBarrier(*intrinsic);
}

uint32_t lowerSynchronizations(llvm::Function& kernel, const Workgroup& workgroup,
                               const Traits& traits, uint32_t firstWord) {
  SynchronizationLowering lowering(kernel, workgroup, traits, firstWord);
  llvm::for_each(kernel, [&](llvm::BasicBlock& block) { lowering.lowerRunsOfShuffles(block); });
  rewrite(kernel, [&](auto& /*ir*/, llvm::Instruction& call) { return lowering.lower(call); });
  promoteVariables(kernel);
  if (firstWord == kFirstFreeWord && !usesScratch(kernel)) {
    return 0;
  }
  clearScratch(kernel, workgroup);
  // Shared memory follows, and may be read in words of 16 bytes.
  return llvm::alignTo(sizeof(uint32_t) * (firstWord + lowering.exchangeWords()), 16);
}

}  // namespace anywarp::compiler::spirv
