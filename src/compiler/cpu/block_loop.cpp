#include "compiler/cpu/block_loop.h"

#include "compiler/cpu/block_context.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Value;

/// Runs `body` for each warp, and returns the bitwise or of its results.
Value* forEachWarp(llvm::IRBuilderBase& ir, uint32_t frameStride,
                   llvm::function_ref<Value*(Value* frame, Value* warp)> body) {
  Value* threads = loadBlockField(ir, ir.getInt32Ty(), offsetof(cpu::Block, threadCount));
  Value* warps =
      ir.CreateUDiv(ir.CreateAdd(threads, ir.getInt32(kWarpSize - 1)), ir.getInt32(kWarpSize));
  Value* frames = loadBlockField(ir, ir.getPtrTy(), offsetof(cpu::Block, frames));
  BasicBlock* before = ir.GetInsertBlock();
  BasicBlock* loop = BasicBlock::Create(ir.getContext(), "warps", before->getParent());
  BasicBlock* after = BasicBlock::Create(ir.getContext(), "warps.done", before->getParent());
  ir.CreateBr(loop);

  ir.SetInsertPoint(loop);
  const auto carried = [&](Value* first) {
    llvm::PHINode* phi = ir.CreatePHI(first->getType(), 2);
    phi->addIncoming(first, before);
    return phi;
  };
  llvm::PHINode* warp = carried(ir.getInt32(0));
  llvm::PHINode* frame = carried(frames);
  llvm::PHINode* earlier = carried(ir.getInt32(0));
  Value* combined = ir.CreateOr(earlier, body(frame, warp));
  Value* next = ir.CreateNUWAdd(warp, ir.getInt32(1));
  warp->addIncoming(next, loop);
  frame->addIncoming(ir.CreatePtrAdd(frame, ir.getInt64(frameStride)), loop);
  earlier->addIncoming(combined, loop);
  ir.CreateCondBr(ir.CreateICmpULT(next, warps), loop, after);

  ir.SetInsertPoint(after);
  return combined;
}

}  // namespace

bool needsScheduler(llvm::Function& kernel) {
  return llvm::any_of(llvm::instructions(kernel), [](const llvm::Instruction& instruction) {
    const auto intrinsic = intrinsicOf(instruction);
    if (intrinsic == Intrinsic::Barrier) {
      return !llvm::PatternMatch::match(instruction.getOperand(1), llvm::PatternMatch::m_Zero());
    }
    return intrinsic && (isBarrier(*intrinsic) || intrinsic == Intrinsic::Yield);
  });
}

llvm::Function* addBlockLoop(llvm::Function& warpEntry, bool suspends, uint32_t frameBytes) {
  static_assert(static_cast<uint32_t>(cpu::Suspension::Exit) == 0);
  llvm::IRBuilder<> ir(warpEntry.getContext());
  llvm::Function* function = createFunction(
      *warpEntry.getParent(), llvm::FunctionType::get(ir.getVoidTy(), ir.getPtrTy(), false), "");
  function->takeName(&warpEntry);
  ir.SetInsertPoint(BasicBlock::Create(ir.getContext(), "entry", function));

  llvm::CallInst* call = nullptr;
  const auto step = [&](Value* frame, Value* warp) {
    return call = ir.CreateCall(&warpEntry, {function->getArg(kBlockArgument), frame, warp});
  };
  if (suspends) {
    forEachWarp(ir, frameBytes, [&](Value* frame, Value* /*warp*/) {
      static_assert(offsetof(cpu::WarpState, resumePoint) == 0);
      ir.CreateStore(ir.getInt32(0), frame);
      return ir.getInt32(0);
    });
    BasicBlock* round = BasicBlock::Create(ir.getContext(), "round", function);
    ir.CreateBr(round);
    ir.SetInsertPoint(round);
    Value* waiting = ir.CreateIsNotNull(forEachWarp(ir, frameBytes, step));
    BasicBlock* done = BasicBlock::Create(ir.getContext(), "done", function);
    ir.CreateCondBr(waiting, round, done);
    ir.SetInsertPoint(done);
  } else {
    // Each warp ends before the next begins, so all use the first frame.
    forEachWarp(ir, 0, step);
  }
  ir.CreateRetVoid();

  llvm::InlineFunctionInfo info;
  const llvm::InlineResult result = llvm::InlineFunction(
      *call, info, /*MergeAttributes=*/false, /*CalleeAAR=*/nullptr, /*InsertLifetime=*/false);
  require(result.isSuccess(), "a warp's code can be inlined");
  warpEntry.eraseFromParent();
  return function;
}

}  // namespace anywarp::compiler
