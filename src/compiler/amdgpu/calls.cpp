#include "compiler/amdgpu/calls.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>

#include "compiler/ir/pipeline.h"
#include "compiler/passes/polling.h"
#include "compiler/passes/synchronization.h"

namespace anywarp::compiler::amdgpu {
namespace {

bool hasSpinLoop(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  return llvm::any_of(loops.getLoopsInPreorder(),
                      [&](const llvm::Loop* loop) { return spins(*loop, dominators); });
}

llvm::SmallVector<llvm::Instruction*> recursiveCallsIn(llvm::Function& kernel) {
  llvm::SmallVector<llvm::Instruction*> calls;
  llvm::CallGraph graph(*kernel.getParent());
  for (auto component = llvm::scc_begin(graph[&kernel]); !component.isAtEnd(); ++component) {
    for (const llvm::CallGraphNode* caller : *component) {
      for (const auto& [call, callee] : *caller) {
        if (call && llvm::is_contained(*component, callee)) {
          calls.push_back(llvm::cast<llvm::Instruction>(*call));
        }
      }
    }
  }
  return calls;
}

}  // namespace

void checkCalls(llvm::Function& kernel) {
  for (llvm::Function* callee : definedFunctions(*kernel.getParent())) {
    // The whole warp comes to the shuffles of an operation.
    if (callee == &kernel || callee->getName().starts_with(kOperationPrefix)) {
      continue;
    }
    if (llvm::any_of(llvm::instructions(*callee), [](const llvm::Instruction& each) {
          return intrinsicOf(each) == Intrinsic::Exit;
        })) {
      throw Refusal("a recursive function ends its thread");
    }
    const auto waits = [](const llvm::Instruction& each) {
      return intrinsicOf(each) && participantsOf(each) != Participants::Alone;
    };
    if (llvm::any_of(llvm::instructions(*callee), waits) || hasSpinLoop(*callee)) {
      throw Refusal("a recursive function waits for other threads");
    }
  }
}

bool guardStack(llvm::Function& kernel, uint32_t localBytes) {
  const auto calls = recursiveCallsIn(kernel);
  for (llvm::Instruction* call : calls) {
    llvm::IRBuilder<> ir(call);
    const Expr top(ir, ir.CreatePtrToInt(ir.CreateStackSave(), ir.getInt32Ty()));
    runIf(top > kStackBytes + localBytes, [&] {
      emit(ir, Intrinsic::Trap, {top.like(static_cast<uint32_t>(Trap::StackOverflow))});
    });
  }
  return !calls.empty();
}

void endWavesAtTraps(llvm::Function& callee) {
  for (llvm::CallInst* trap : callsTo(callee, Intrinsic::Trap)) {
    llvm::IRBuilder<> ir(trap->getNextNode());
    // The report is complete before the wave goes.
    ir.CreateFence(llvm::AtomicOrdering::Release);
    native(ir, id::amdgcn_endpgm, ir.getVoidTy());
  }
}

}  // namespace anywarp::compiler::amdgpu
