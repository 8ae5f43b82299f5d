#include "compiler/cpu/resume/make_resumable.h"

#include "compiler/cpu/block_context.h"
#include "compiler/cpu/resume/save_values.h"
#include "compiler/passes/normalize_control_flow.h"
#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;

/// Adds an entry that goes to the start of the point that it is given.
void addDispatch(llvm::Function& function, llvm::ArrayRef<BasicBlock*> starts) {
  const auto variables = localVariables(function);
  BasicBlock* entry = BasicBlock::Create(function.getContext(), "dispatch", &function, starts[0]);
  for (llvm::AllocaInst* variable : variables) {
    variable->moveBefore(*entry, entry->end());
  }
  llvm::IRBuilder<> ir(entry);
  llvm::SwitchInst* dispatch = ir.CreateSwitch(function.getArg(kPointArgument), starts[0]);
  for (size_t point = 1; point < starts.size(); ++point) {
    dispatch->addCase(ir.getInt32(point), starts[point]);
  }
}

llvm::SmallVector<uint32_t, 2> pointsReturnedFrom(BasicBlock* start) {
  llvm::SmallVector<uint32_t, 2> points;
  for (const BasicBlock* block : llvm::depth_first(start)) {
    if (llvm::isa<llvm::ReturnInst>(block->getTerminator())) {
      points.push_back(constantOperand(*block->getTerminator(), 0));
    }
  }
  llvm::sort(points);
  return points;
}

}  // namespace

ResumableKernel makeResumable(const Pipeline& pipeline, llvm::Function& function,
                              uint32_t usedBytes, bool keepCommon) {
  ResumableKernel kernel{.step = &function, .points = {{.successors = {0}}}};
  llvm::EliminateUnreachableBlocks(function);  // adce leaves them behind
  if (callsTo(function, Intrinsic::Suspend).empty()) {
    kernel.frameBytes = llvm::alignTo(usedBytes, kFrameHeaderBytes);
    return kernel;
  }
  normalizeLoops(*function.getParent());
  const auto suspends = callsTo(function, Intrinsic::Suspend);
  llvm::SmallVector<BasicBlock*> starts{&function.getEntryBlock()};
  for (llvm::CallInst* suspend : suspends) {
    starts.push_back(suspend->getParent()->splitBasicBlock(suspend->getNextNode(), "resume"));
    kernel.points.push_back({static_cast<cpu::Suspension>(constantOperand(*suspend, 0))});
  }
  const BlockOrder order(function);
  const WarpUniformity uniformity(order);
  kernel.suspendTogether = keepCommon && uniformity.suspendTogether();
  kernel.exitTogether = kernel.suspendTogether && uniformity.exitTogether();
  addDispatch(function, starts);

  if (pipeline.enabled("recompute")) {
    recomputeCheapValues(function, order, uniformity, kernel.suspendTogether);
  }
  recomputeStackAddresses(function, order);
  if (kernel.suspendTogether) {
    kernel.commonValues = carryCommonValues(function, order, uniformity);
  }
  usedBytes = saveInFrame(function, order, usedBytes, pipeline.enabled("share-slots"));
  kernel.frameBytes = llvm::alignTo(usedBytes, kFrameHeaderBytes);

  for (const auto [index, suspend] : llvm::enumerate(suspends)) {
    llvm::IRBuilder<> ir(suspend->getParent());
    suspend->getParent()->getTerminator()->eraseFromParent();
    suspend->eraseFromParent();
    ir.CreateRet(ir.getInt32(index + 1));
  }
  promoteVariables(function);
  for (const auto [point, start] : llvm::zip_equal(kernel.points, starts)) {
    point.successors = pointsReturnedFrom(start);
  }
  return kernel;
}

}  // namespace anywarp::compiler
