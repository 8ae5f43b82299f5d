#include "compiler/gpu/sync/tickets.h"

#include "compiler/ir/pipeline.h"

namespace anywarp::compiler {
namespace {

void readBlockIndexFromTicket(llvm::IRBuilderBase& ir) {
  const Expr ticket = load(integer(ir, 32, kTicketWord), kScratchArray);
  const Expr row = quotient(ticket, gridSize(ir, 0));
  const std::array index{remainderOf(ticket, gridSize(ir, 0)), remainderOf(row, gridSize(ir, 1)),
                         quotient(row, gridSize(ir, 1))};
  for (llvm::CallInst* call : callsTo(*ir.GetInsertBlock()->getParent(), Intrinsic::BlockIndex)) {
    call->replaceAllUsesWith(index.at(constantOperand(*call, 0)).get());
    call->eraseFromParent();
  }
}

}  // namespace

void numberBlocksByTickets(llvm::Function& kernel,
                           llvm::function_ref<Expr(llvm::IRBuilderBase&)> threadNumber) {
  llvm::IRBuilder<> ir(&*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  const Expr word = integer(ir, 32, kTicketWord);
  runIf(threadNumber(ir) == 0, [&] {
    const Expr counter = launchWord(ir, offsetof(gpu::LaunchHeader, counters), 64) +
                         offsetof(gpu::Counters, tickets);
    store(word, kScratchArray,
          update(llvm::AtomicRMWInst::Add, counter, kBufferSpace, word.like(1)));
  });
  callIntrinsic(ir, Intrinsic::Barrier, {ir.getInt32(0), ir.getInt32(0), ir.getTrue()});
  for (llvm::Function* function : definedFunctions(*kernel.getParent())) {
    if (function != &kernel) {
      llvm::IRBuilder<> start(&*function->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
      readBlockIndexFromTicket(start);
    }
  }
  readBlockIndexFromTicket(ir);
}

}  // namespace anywarp::compiler
