#include "compiler/gpu/funnel.h"

#include <bitset>
#include <map>

#include "compiler/gpu/group_analysis.h"
#include "compiler/gpu/lower_services.h"
#include "compiler/ir/llvm_passes.h"
#include "compiler/passes/synchronization.h"
#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler {
namespace {

using llvm::AllocaInst;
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

llvm::SmallVector<Instruction*> synchronizationSitesOf(llvm::Function& kernel) {
  return llvm::to_vector(llvm::make_pointer_range(
      llvm::make_filter_range(llvm::instructions(kernel), waitsForOthers)));
}

Intrinsic kindOf(const Instruction& site) {
  return synchronizationOf(site).value_or(Synchronization{}).kind;
}

bool mayMatch(const Instruction& one, const Instruction& other) {
  if (kindOf(one) != kindOf(other) || kindOf(one) == Intrinsic::Barrier) {
    return kindOf(one) == kindOf(other);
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

/// Builds two loops. The inner one serves warp operations, and a lane leaves it for a barrier or
/// for good, so no operation waits for such lanes. The outer one holds the barrier.
class Funnel {
 public:
  explicit Funnel(llvm::Function& kernel) : kernel_(kernel), ir_(kernel.getContext()) {}

  void build() {
    const auto sites = synchronizationSitesOf(kernel_);
    for (Instruction* site : sites) {
      site->getParent()->splitBasicBlock(site);
    }
    runLlvmPasses(kernel_, "reg2mem");
    openLoops();
    for (Instruction* site : sites) {
      divert(*site);
    }
    meetInWarp();
    closeLoops();
    promoteVariables(kernel_);
  }

 private:
  enum State : uint8_t { kRunning, kAtWarpOperation, kAtBarrier, kExited };

  BasicBlock* newBlock() { return BasicBlock::Create(ir_.getContext(), "", &kernel_); }
  Expr word(uint32_t value) { return integer(ir_, 32, value); }
  Expr get(AllocaInst* variable) {
    return {ir_, ir_.CreateLoad(variable->getAllocatedType(), variable)};
  }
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
    BasicBlock* resume = nullptr;
    for (BasicBlock** block : {&outer_, &inner_, &resume, &inWarp_, &roundEnd_}) {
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
    set(state_, word(kRunning));
    ir_.CreateBr(inner_);
    ir_.SetInsertPoint(inner_);
    ir_.CreateCondBr((get(state_) == uint32_t{kRunning}).get(), resume, inWarp_);
    ir_.SetInsertPoint(resume);
    places_ = ir_.CreateSwitch(get(place_).get(), start);
  }

  void leave(BasicBlock& block, State state) {
    block.getTerminator()->eraseFromParent();
    ir_.SetInsertPoint(&block);
    set(state_, word(state));
    ir_.SetInsertPoint(ir_.CreateBr(state == kAtWarpOperation ? inWarp_ : roundEnd_));
  }

  /// Only loads of variables stand before the synchronization in its block.
  void divert(Instruction& site) {
    BasicBlock* before = site.getParent();
    const uint32_t place = places_->getNumCases() + 1;
    places_->addCase(ir_.getInt32(place), before->splitBasicBlock(&site));
    const Intrinsic kind = kindOf(site);
    leave(*before, kind == Intrinsic::Barrier ? kAtBarrier : kAtWarpOperation);
    set(place_, word(place));
    const Exprs operands = operandsOf(ir_, site);
    if (kind == Intrinsic::Barrier) {
      const bool votes = intrinsicOf(site) == Intrinsic::BarrierVote;
      set(operands_[0], votes ? operands.back() : word(0));
      hasBarriers_ = true;
      hasVotes_ |= votes;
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
    if (operations_.empty()) {
      return;
    }
    const Expr members = get(operands_[0]);
    const Expr kind = get(kind_);
    const Expr here = emit(ir_, Intrinsic::ActiveMask);
    const Expr alike = emit(ir_, Intrinsic::MatchAny, {here, join({members, kind})});
    const Expr complete = (members & here & ~alike) == 0;
    const Expr deadlock = emit(ir_, Intrinsic::Ballot, {here, complete}) == 0;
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
    BasicBlock* outside = newBlock();
    ir_.SetInsertPoint(roundEnd_);
    ir_.CreateCondBr((get(state_) < uint32_t{kAtBarrier}).get(), inner_, outside);
    ir_.SetInsertPoint(outside);
    if (hasBarriers_) {
      BasicBlock* barrier = newBlock();
      BasicBlock* end = newBlock();
      ir_.CreateCondBr((get(state_) == uint32_t{kAtBarrier}).get(), barrier, end);
      ir_.SetInsertPoint(barrier);
      const Expr aligned = integer(ir_, 1, 1);
      if (hasVotes_) {
        set(result_, emit(ir_, Intrinsic::BarrierVote,
                          {word(0), word(0), aligned, get(operands_[0]).resized(1)}));
      } else {
        emit(ir_, Intrinsic::Barrier, {word(0), word(0), aligned});
      }
      ir_.CreateBr(outer_);
      ir_.SetInsertPoint(end);
    }
    ir_.CreateRetVoid();
  }

  llvm::Function& kernel_;
  llvm::IRBuilder<> ir_;
  BasicBlock* outer_ = nullptr;
  BasicBlock* inner_ = nullptr;
  BasicBlock* inWarp_ = nullptr;
  BasicBlock* roundEnd_ = nullptr;
  llvm::SwitchInst* places_ = nullptr;
  AllocaInst* state_ = nullptr;
  AllocaInst* place_ = nullptr;  // where the thread goes on
  AllocaInst* kind_ = nullptr;
  AllocaInst* result_ = nullptr;
  std::array<AllocaInst*, 3>
      operands_{};  // of a warp operation; the first is also a barrier's vote
  std::map<Intrinsic, llvm::Function*> operations_;
  bool hasBarriers_ = false;
  bool hasVotes_ = false;
};

}  // namespace

bool synchronizesAcrossPaths(llvm::Function& kernel, const LaneAnalysis& analysis) {
  llvm::SmallVector<Instruction*> sites = synchronizationSitesOf(kernel);
  if (sites.size() < 2 || sites.size() > kMostFunnelledSites) {
    return false;
  }
  if (hasMatchOnOtherArm(sites, analysis.order(), analysis.schedule())) {
    return true;
  }
  // Barriers also meet where whole warps part.
  llvm::erase_if(sites, [](Instruction* each) { return kindOf(*each) != Intrinsic::Barrier; });
  const GroupAnalysis group(kernel);
  return hasMatchOnOtherArm(sites, group.order(), group.schedule());
}

void funnelSynchronizations(llvm::Function& kernel) { Funnel(kernel).build(); }

}  // namespace anywarp::compiler
