#include "compiler/gpu/sync/check_convergence.h"

#include "compiler/gpu/lower_services.h"
#include "compiler/gpu/sync/group_analysis.h"
#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;
using Calls = llvm::SmallVector<Instruction*>;

bool isBlockBarrier(const Instruction& instruction) {
  const auto intrinsic = intrinsicOf(instruction);
  return intrinsic && isBarrier(*intrinsic);
}

/// Whether it is a warp operation whose mask could name a lane that is not there.
bool namesLanes(const Instruction& instruction) {
  const auto intrinsic = intrinsicOf(instruction);
  return intrinsic && takesMembers(*intrinsic) &&
         !llvm::PatternMatch::match(instruction.getOperand(0), llvm::PatternMatch::m_Zero()) &&
         intrinsicOf(*instruction.getOperand(0)) != Intrinsic::ActiveMask;
}

struct Sites {
  Calls all;
  Calls suspect;  // others may be parked on their way to one of `all`
};

Sites findSites(llvm::Function& kernel, const BlockOrder& order, const LaneSchedule& schedule,
                llvm::function_ref<bool(const Instruction&)> isSite) {
  const BlockSet before = blocksReaching(kernel, isSite);
  Sites sites;
  for (unsigned index = 0; index < order.size(); ++index) {
    const bool suspect = llvm::any_of(schedule.parked(index), [&](const auto& parked) {
      return before.contains(order.block(parked.first));
    });
    for (Instruction& site : llvm::make_filter_range(*order.block(index), isSite)) {
      sites.all.push_back(&site);
      if (suspect) {
        sites.suspect.push_back(&site);
      }
    }
  }
  return sites;
}

/// The same lanes make all operations of one block, so the first with each mask stands for the
/// rest.
Calls firstOfEachMask(Calls calls) {
  llvm::DenseSet<std::pair<llvm::BasicBlock*, llvm::Value*>> seen;
  llvm::erase_if(calls, [&](Instruction* call) {
    return !seen.insert({call->getParent(), call->getOperand(0)}).second;
  });
  return calls;
}

Expr absentLanesWord(llvm::IRBuilderBase& ir) {
  return emit(ir, Intrinsic::Warp) + uint32_t{kAbsentLanesWords};
}

}  // namespace

void checkWarpOperations(llvm::Function& kernel, const LaneAnalysis& analysis) {
  const Sites sites = findSites(kernel, analysis.order(), analysis.schedule(), namesLanes);
  if (sites.suspect.empty()) {
    return;
  }
  const Calls all = firstOfEachMask(sites.all);
  for (Instruction* call : firstOfEachMask(sites.suspect)) {
    llvm::IRBuilder<> ir(call->getNextNode());
    const Expr absent = Expr(ir, call->getOperand(0)) & ~emit(ir, Intrinsic::ActiveMask);
    runIf(absent != 0,
          [&] { update(llvm::AtomicRMWInst::Or, absentLanesWord(ir), kScratchArray, absent); });
    callIntrinsic(ir, Intrinsic::WarpSync, ir.getInt32(0));
  }
  for (Instruction* call : all) {
    llvm::IRBuilder<> ir(call);
    const Expr missed = load(absentLanesWord(ir), kScratchArray);
    runIf(((missed >> emit(ir, Intrinsic::Lane)) & 1) != 0,
          [&] { reportFault(ir, Trap::AbsentLane); });
  }
}

void checkBarriers(llvm::Function& kernel) {
  const GroupAnalysis analysis(kernel);
  const Sites sites = findSites(kernel, analysis.order(), analysis.schedule(), isBlockBarrier);
  if (sites.suspect.empty()) {
    return;
  }
  llvm::IRBuilder<> ir(&kernel.getEntryBlock().front());
  const Expr word = integer(ir, 32, kPassedBarriersWord);
  llvm::AllocaInst* own = ir.CreateAlloca(word.type());
  ir.CreateStore(ir.getInt32(0), own);
  for (Instruction* call : sites.suspect) {
    ir.SetInsertPoint(call->getNextNode());
    const Expr passed = Expr(ir, ir.CreateLoad(word.type(), own)) + 1;
    ir.CreateStore(passed.get(), own);
    store(word, kScratchArray, passed);
    callIntrinsic(ir, Intrinsic::Barrier, {ir.getInt32(0), ir.getInt32(0), ir.getTrue()});
  }
  for (Instruction* call : sites.all) {
    ir.SetInsertPoint(call);
    runIf(load(word, kScratchArray) > Expr(ir, ir.CreateLoad(word.type(), own)),
          [&] { reportFault(ir, Trap::DivergentBarrier); });
  }
  promoteVariables(kernel);
}

}  // namespace anywarp::compiler
