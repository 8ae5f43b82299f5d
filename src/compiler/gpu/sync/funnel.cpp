#include "compiler/gpu/sync/funnel.h"

#include <map>

#include "compiler/gpu/lower_services.h"
#include "compiler/gpu/sync/barrier_table.h"
#include "compiler/ir/llvm_passes.h"
#include "compiler/passes/synchronization.h"
#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler {
namespace {

using llvm::AllocaInst;
using llvm::BasicBlock;
using llvm::Instruction;

Intrinsic kindOf(const Instruction& site) {
  return intrinsicOf(site) == Intrinsic::Yield
             ? Intrinsic::Yield
             : synchronizationOf(site).value_or(Synchronization{}).kind;
}

/// Builds two loops. The inner one serves warp operations, and a lane leaves it for a barrier or
/// for good, so no operation waits for such lanes. The outer one holds the barrier. When a lane
/// yields, its whole warp leaves the inner loop, and comes back as it was.
class Funnel {
 public:
  Funnel(llvm::Function& kernel, const FunnelPlan& plan)
      : kernel_(kernel), plan_(plan), ir_(kernel.getContext()) {}

  uint32_t build(uint32_t threads, uint32_t firstWord) {
    const auto sites = llvm::to_vector(llvm::make_pointer_range(
        llvm::make_filter_range(llvm::instructions(kernel_),
                                [&](const Instruction& each) { return plan_.stopsAt(each); })));
    for (Instruction* site : sites) {
      site->getParent()->splitBasicBlock(site);
    }
    runLlvmPasses(kernel_, "reg2mem");
    openLoops();
    for (Instruction* site : sites) {
      divert(*site);
    }
    meetInWarp();
    if (plan_.countsArrivals && hasBarriers_) {
      ir_.SetInsertPoint(kernel_.getEntryBlock().getTerminator());
      table_.emplace(ir_, firstWord, threads);
    }
    closeLoops();
    promoteVariables(kernel_);
    return firstWord + (table_ ? BarrierTable::kWords : 0);
  }

 private:
  enum State : uint8_t { kRunning, kAtWarpOperation, kYielding, kAtBarrier, kArriving, kExited };

  BasicBlock* newBlock() { return BasicBlock::Create(ir_.getContext(), "", &kernel_); }
  Expr word(uint32_t value) { return integer(ir_, 32, value); }
  Expr get(AllocaInst* variable) {
    return {ir_, ir_.CreateLoad(variable->getAllocatedType(), variable)};
  }
  Expr isIn(State state) { return get(state_) == uint32_t{state}; }
  void set(AllocaInst* variable, Expr value) {
    ir_.CreateStore(value.resized(variable->getAllocatedType()->getIntegerBitWidth()).get(),
                    variable);
  }
  AllocaInst* newVariable(unsigned width) {
    AllocaInst* variable = ir_.CreateAlloca(ir_.getIntNTy(width));
    set(variable, word(0));
    return variable;
  }

  void openLoops() {
    BasicBlock* start = &kernel_.getEntryBlock();
    const auto variables = localVariables(kernel_);
    BasicBlock* entry = BasicBlock::Create(ir_.getContext(), "", &kernel_, start);
    for (AllocaInst* variable : variables) {
      variable->moveBefore(*entry, entry->end());
    }
    ir_.SetInsertPoint(entry);
    for (AllocaInst** variable : {&state_, &place_, &kind_, &result_}) {
      *variable = newVariable(32);
    }
    operands_ = {newVariable(32), newVariable(64), newVariable(32)};
    pauses_ = newVariable(1);
    BasicBlock* resume = nullptr;
    for (BasicBlock** block : {&outer_, &inner_, &resume, &inWarp_, &roundEnd_, &outside_}) {
      *block = newBlock();
    }
    ir_.CreateBr(outer_);
    // What a thread does before it exits then comes before the barrier that it is missing from.
    for (BasicBlock& block : kernel_) {
      if (!block.empty() && llvm::isa<llvm::ReturnInst>(block.back())) {
        leave(block, kExited);
      }
    }
    ir_.SetInsertPoint(outer_);
    set(pauses_, word(0));
    if (plan_.countsArrivals) {
      ir_.CreateCondBr((get(state_) < uint32_t{kAtBarrier}).get(), inner_, outside_);
    } else {
      set(state_, word(kRunning));
      ir_.CreateBr(inner_);
    }
    ir_.SetInsertPoint(inner_);
    ir_.CreateCondBr(isIn(kRunning).get(), resume, inWarp_);
    ir_.SetInsertPoint(resume);
    places_ = ir_.CreateSwitch(get(place_).get(), start);
  }

  void leave(BasicBlock& block, State state) {
    block.getTerminator()->eraseFromParent();
    ir_.SetInsertPoint(&block);
    set(state_, word(state));
    ir_.SetInsertPoint(ir_.CreateBr(state < kAtBarrier ? inWarp_ : roundEnd_));
  }

  static State stateAt(const Instruction& site) {
    if (intrinsicOf(site) == Intrinsic::BarrierArrive) {
      return kArriving;
    }
    if (kindOf(site) == Intrinsic::Barrier) {
      return kAtBarrier;
    }
    return kindOf(site) == Intrinsic::Yield ? kYielding : kAtWarpOperation;
  }

  /// Only loads of variables stand before the synchronization in its block.
  void divert(Instruction& site) {
    BasicBlock* before = site.getParent();
    const uint32_t place = places_->getNumCases() + 1;
    places_->addCase(ir_.getInt32(place), before->splitBasicBlock(&site));
    const Intrinsic kind = kindOf(site);
    leave(*before, stateAt(site));
    set(place_, word(place));
    const Exprs operands = operandsOf(ir_, site);
    if (kind == Intrinsic::Barrier) {
      const bool votes = intrinsicOf(site) == Intrinsic::BarrierVote;
      set(operands_[0], votes ? operands.back() : word(0));
      set(operands_[1], operands[1]);
      set(operands_[2], operands[0]);
      hasBarriers_ = true;
      hasVotes_ |= votes;
    } else if (kind == Intrinsic::Yield) {
      set(kind_, word(static_cast<uint32_t>(kind)));
      hasYields_ = true;
    } else {
      set(kind_, word(static_cast<uint32_t>(kind)));
      for (const auto [variable, operand] : llvm::zip(operands_, operands)) {
        set(variable, operand);
      }
      operations_[kind] = llvm::cast<llvm::CallInst>(site).getCalledFunction();
    }
    if (!site.use_empty()) {
      ir_.SetInsertPoint(&site);
      site.replaceAllUsesWith(get(result_).get());
    }
    site.eraseFromParent();
  }

  void meetInWarp() {
    ir_.SetInsertPoint(inWarp_);
    ir_.SetInsertPoint(ir_.CreateBr(roundEnd_));
    const Expr yields = hasYields_ ? isIn(kYielding) : integer(ir_, 1, 0);
    if (operations_.empty()) {
      set(pauses_, yields);
      set(state_, word(kRunning));
      return;
    }
    const Expr members = get(operands_[0]);
    const Expr kind = get(kind_);
    const Expr here = emit(ir_, Intrinsic::ActiveMask);
    const Expr alike = emit(ir_, Intrinsic::MatchAny, {here, join({members, kind})});
    const Expr complete = yields | ((members & here & ~alike) == 0);
    const Expr deadlock = emit(ir_, Intrinsic::Ballot, {here, complete}) == 0;
    if (hasYields_) {
      set(pauses_, emit(ir_, Intrinsic::Ballot, {here, yields}) != 0);
    }
    runIf(deadlock, [&] { reportFault(ir_, Trap::AbsentLane); });
    const Expr goesOn = complete | deadlock;
    for (const auto& operation : operations_) {
      runIf(goesOn & (kind == static_cast<uint32_t>(operation.first)),
            [&] { perform(*operation.second); });
    }
    set(state_, select(goesOn, word(kRunning), word(kAtWarpOperation)));
  }

  void perform(llvm::Function& operation) {
    Exprs operands;
    for (const auto [variable, parameter] : llvm::zip(operands_, operation.args())) {
      operands.push_back(get(variable).resized(parameter.getType()->getIntegerBitWidth()));
    }
    llvm::Value* result = ir_.CreateCall(&operation, valuesOf(operands));
    if (!result->getType()->isVoidTy()) {
      set(result_, {ir_, result});
    }
  }

  void closeLoops() {
    ir_.SetInsertPoint(roundEnd_);
    const Expr staysInWarp = get(state_) < uint32_t{kAtBarrier};
    ir_.CreateCondBr((staysInWarp & ~get(pauses_)).get(), inner_, outside_);
    ir_.SetInsertPoint(outside_);
    if (hasBarriers_ || hasYields_) {
      BasicBlock* meeting = newBlock();
      BasicBlock* end = newBlock();
      ir_.CreateCondBr(isIn(kExited).get(), end, meeting);
      ir_.SetInsertPoint(meeting);
      ir_.SetInsertPoint(ir_.CreateBr(outer_));
      if (hasBarriers_ || plan_.yieldsToWarps) {
        meetInBlock();
      }
      ir_.SetInsertPoint(end);
    }
    ir_.CreateRetVoid();
  }

  void meetInBlock() {
    const Expr aligned = integer(ir_, 1, 1);
    if (table_) {
      meetAtTable(*table_);
    } else if (hasVotes_) {
      set(result_, emit(ir_, Intrinsic::BarrierVote,
                        {word(0), word(0), aligned, get(operands_[0]).resized(1)}));
    } else {
      emit(ir_, Intrinsic::Barrier, {word(0), word(0), aligned});
    }
  }

  void meetAtTable(const BarrierTable& table) {
    const Expr waits = isIn(kAtBarrier);
    const Expr arrives = isIn(kArriving);
    const auto operand = [&](unsigned index) {
      return select(waits | arrives, get(operands_[index]).resized(32), 0);
    };
    const auto [passes, votes, isDeadlock] =
        table.meet({waits, arrives, operand(2), operand(1),
                    hasVotes_ ? std::optional(operand(0)) : std::nullopt});
    if (hasVotes_) {
      set(result_, select(passes, votes, get(result_)));
    }
    set(state_, select(passes, word(kRunning), get(state_)));
    runIf(isDeadlock, [&] {
      reportFault(ir_, Trap::DivergentBarrier);
      set(state_, word(kExited));
    });
  }

  llvm::Function& kernel_;
  const FunnelPlan& plan_;
  llvm::IRBuilder<> ir_;
  BasicBlock* outer_ = nullptr;
  BasicBlock* inner_ = nullptr;
  BasicBlock* inWarp_ = nullptr;
  BasicBlock* roundEnd_ = nullptr;
  BasicBlock* outside_ = nullptr;
  llvm::SwitchInst* places_ = nullptr;
  AllocaInst* state_ = nullptr;
  AllocaInst* place_ = nullptr;  // where the thread goes on
  AllocaInst* kind_ = nullptr;
  AllocaInst* result_ = nullptr;
  AllocaInst* pauses_ = nullptr;  // a lane of the warp has yielded
  /// Of a warp operation. For a barrier: the vote, the count and the id.
  std::array<AllocaInst*, 3> operands_{};
  std::optional<BarrierTable> table_;
  std::map<Intrinsic, llvm::Function*> operations_;
  bool hasBarriers_ = false;
  bool hasVotes_ = false;
  bool hasYields_ = false;
};

}  // namespace

uint32_t funnelSynchronizations(llvm::Function& kernel, const FunnelPlan& plan, uint32_t threads,
                                uint32_t firstWord) {
  return Funnel(kernel, plan).build(threads, firstWord);
}

}  // namespace anywarp::compiler
