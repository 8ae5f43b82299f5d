#include "compiler/gpu/sync/count_votes.h"

#include "compiler/gpu/variable.h"
#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler {

// Two counters are used in turn, so all threads have read one before any adds to it again. They
// only grow, and each thread remembers where they stood.
void countBarrierVotes(llvm::Function& kernel) {
  if (callsTo(kernel, Intrinsic::BarrierVote).empty()) {
    return;
  }
  llvm::IRBuilder<> ir(&kernel.getEntryBlock().front());
  const Expr zero = integer(ir, 32, 0);
  const Variable turn(zero);
  const Variable before(zero);
  const Variable otherBefore(zero);
  for (llvm::CallInst* call : callsTo(kernel, Intrinsic::BarrierVote)) {
    ir.SetInsertPoint(call);
    const Exprs operands = operandsOf(ir, *call);
    const Expr counter = turn.get() + uint32_t{kVoteWords};
    runIf(operands.back(),
          [&] { update(llvm::AtomicRMWInst::Add, counter, kScratchArray, zero.like(1)); });
    emit(ir, Intrinsic::Barrier, llvm::ArrayRef(operands).drop_back());
    const Expr total = load(counter, kScratchArray);
    call->replaceAllUsesWith((total - before.get()).get());
    turn.set(turn.get() ^ 1);
    before.set(otherBefore.get());
    otherBefore.set(total);
    call->eraseFromParent();
  }
  promoteVariables(kernel);
}

}  // namespace anywarp::compiler
