#include "compiler/cpu/make_resumable.h"

#include "compiler/cpu/block_context.h"
#include "compiler/cpu/save_values.h"
#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;

constexpr uint32_t kExited = -1;

llvm::Value* resumePoint(llvm::IRBuilderBase& ir) {
  return warpStateField(ir, offsetof(cpu::WarpState, resumePoint));
}

/// Adds an entry that goes to the resume point. Point i + 1 is the block after `suspends[i]`.
void addDispatch(llvm::Function& function, llvm::ArrayRef<llvm::CallInst*> suspends) {
  llvm::LLVMContext& context = function.getContext();
  BasicBlock* start = &function.getEntryBlock();
  const auto variables = localVariables(function);
  llvm::IRBuilder<> ir(BasicBlock::Create(context, "exited", &function));
  ir.CreateRet(ir.getInt32(static_cast<uint32_t>(cpu::Suspension::Exit)));
  BasicBlock* exited = ir.GetInsertBlock();

  ir.SetInsertPoint(BasicBlock::Create(context, "dispatch", &function, start));
  for (llvm::AllocaInst* variable : variables) {
    variable->moveBefore(*ir.GetInsertBlock(), ir.GetInsertBlock()->end());
  }
  llvm::SwitchInst* dispatch =
      ir.CreateSwitch(ir.CreateLoad(ir.getInt32Ty(), resumePoint(ir)), exited);
  dispatch->addCase(ir.getInt32(0), start);
  for (const auto [index, suspend] : llvm::enumerate(suspends)) {
    dispatch->addCase(ir.getInt32(index + 1), suspend->getParent()->getSingleSuccessor());
  }
}

}  // namespace

uint32_t makeResumable(const Pipeline& pipeline, llvm::Function& function, uint32_t usedBytes) {
  const auto suspends = callsTo(function, Intrinsic::Suspend);
  if (suspends.empty()) {
    return llvm::alignTo(usedBytes, kFrameHeaderBytes);
  }
  llvm::IRBuilder<> ir(function.getContext());
  for (BasicBlock& block : function) {
    if (llvm::isa<llvm::ReturnInst>(block.getTerminator())) {
      ir.SetInsertPoint(block.getTerminator());
      ir.CreateStore(ir.getInt32(kExited), resumePoint(ir));
    }
  }
  for (llvm::CallInst* suspend : llvm::reverse(suspends)) {
    suspend->getParent()->splitBasicBlock(suspend->getNextNode(), "resume");
  }
  llvm::SplitAllCriticalEdges(function);
  const BlockOrder order(function);
  addDispatch(function, suspends);
  usedBytes = saveValues(pipeline, function, order, usedBytes);

  for (const auto [index, suspend] : llvm::enumerate(suspends)) {
    BasicBlock* block = suspend->getParent();
    llvm::Value* reason = suspend->getOperand(0);
    block->getTerminator()->eraseFromParent();
    suspend->eraseFromParent();
    ir.SetInsertPoint(block);
    ir.CreateStore(ir.getInt32(index + 1), resumePoint(ir));
    ir.CreateRet(reason);
  }
  return llvm::alignTo(usedBytes, kFrameHeaderBytes);
}

}  // namespace anywarp::compiler
