#include "compiler/cpu/resume/block_loop.h"

#include "compiler/cpu/block_context.h"
#include "compiler/cpu/tune/optimistic_step.h"
#include "compiler/passes/polling.h"
#include "compiler/passes/synchronization.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Value;

/// How many instructions the copies may add, on top of half of the kernel's.
constexpr size_t kLoopCopyAllowance = 400;
/// In a larger kernel the scheduler costs nothing beside the work, and the copies cost seconds.
constexpr size_t kLargestKernel = 8000;
/// Each point's loop is cut from a copy of the whole kernel, so the time for them is quadratic.
constexpr int64_t kMostPoints = 100;

/// How many instructions can run from `start` on before a suspension.
size_t regionSize(llvm::Instruction& start) {
  size_t size = 0;
  llvm::SetVector<llvm::Instruction*> runs;
  runs.insert(&start);
  for (size_t i = 0; i < runs.size(); ++i) {
    BasicBlock* block = runs[i]->getParent();
    const auto end = std::find_if(runs[i]->getIterator(), block->end(), suspends);
    size += std::distance(runs[i]->getIterator(), end);
    if (end == block->end()) {
      for (BasicBlock* next : llvm::successors(block)) {
        runs.insert(&next->front());
      }
    }
  }
  return size;
}

void inlineCall(llvm::CallInst& call) {
  llvm::InlineFunctionInfo info;
  const llvm::InlineResult result = llvm::InlineFunction(
      call, info, /*MergeAttributes=*/false, /*CalleeAAR=*/nullptr, /*InsertLifetime=*/false);
  require(result.isSuccess(), "a warp's code can be inlined");
}

llvm::Function* createEntry(const ResumableKernel& kernel, llvm::Type* result,
                            llvm::ArrayRef<llvm::Type*> arguments) {
  llvm::Function* entry = createFunction(*kernel.step->getParent(),
                                         llvm::FunctionType::get(result, arguments, false), "");
  entry->takeName(kernel.step);
  BasicBlock::Create(entry->getContext(), "entry", entry);
  return entry;
}

/// Sets of warps are bit masks. While all live warps stop at the same point, control goes straight
/// from one point's loop to the next. Otherwise they are noted in tables, and a dispatcher picks.
class BlockLoops {
 public:
  BlockLoops(const Pipeline& pipeline, const ResumableKernel& kernel, unsigned vectorBytes,
             uint32_t unrolledWarps)
      : pipeline_(pipeline),
        kernel_(kernel),
        vectorBytes_(vectorBytes),
        unrolledWarps_(unrolledWarps),
        ir_(kernel.step->getContext()),
        entry_(createEntry(kernel, ir_.getVoidTy(), ir_.getPtrTy())) {}

  llvm::Function* build() {
    ir_.SetInsertPoint(&entry_->getEntryBlock());
    declareVariables();
    for (size_t point = 0; point < kernel_.points.size(); ++point) {
      starts_.push_back(newBlock("point"));
    }
    dispatcher_ = newBlock("dispatcher");
    done_ = newBlock("done");
    Value* threads = unrolledWarps_ != 0
                         ? word(unrolledWarps_ * kWarpSize)
                         : loadBlockField(ir_, ir_.getInt32Ty(), offsetof(cpu::Block, threadCount));
    Value* lastWarp = ir_.CreateUDiv(ir_.CreateSub(threads, word(1)), word(kWarpSize));
    Value* all = ir_.CreateSub(ir_.CreateShl(word(2), lastWarp), word(1));
    ir_.CreateStore(all, live_);
    goTo(0, all);
    for (size_t point = 0; point < kernel_.points.size(); ++point) {
      ir_.SetInsertPoint(starts_[point]);
      runPoint(point);
    }
    buildDispatcher();
    ir_.SetInsertPoint(done_);
    ir_.CreateRetVoid();

    for (llvm::CallInst* call : calls_) {
      llvm::Function* callee = call->getCalledFunction();
      inlineCall(*call);
      if (callee->use_empty()) {
        callee->eraseFromParent();
      }
    }
    return entry_;
  }

 private:
  Value* word(uint32_t value) { return ir_.getInt32(value); }
  Value* load(Value* variable) { return ir_.CreateLoad(ir_.getInt32Ty(), variable); }
  void addTo(Value* variable, Value* warps) {
    ir_.CreateStore(ir_.CreateOr(load(variable), warps), variable);
  }
  BasicBlock* newBlock(const char* name) {
    return BasicBlock::Create(ir_.getContext(), name, entry_);
  }
  Value* entryOf(Value* table, Value* point) {
    return ir_.CreateGEP(ir_.getInt32Ty(), table, point);
  }

  void declareVariables() {
    const auto array = [&](llvm::Type* element, size_t count) {
      return ir_.CreateAlloca(llvm::ArrayType::get(element, count));
    };
    live_ = ir_.CreateAlloca(ir_.getInt32Ty());
    running_ = ir_.CreateAlloca(ir_.getInt32Ty());
    for (size_t point = 0; point < kernel_.points.size(); ++point) {
      arrived_.push_back(ir_.CreateAlloca(ir_.getInt32Ty()));
    }
    ready_ = array(ir_.getInt32Ty(), kernel_.points.size());
    waiting_ = array(ir_.getInt32Ty(), kernel_.points.size());
    commonIn_ = array(ir_.getIntNTy(8 * kCommonValueBytes), kernel_.commonValues.size());
    commonOut_ = array(ir_.getIntNTy(8 * kCommonValueBytes), kernel_.commonValues.size());
    for (size_t point = 1; point < kernel_.points.size(); ++point) {
      ir_.CreateStore(word(0), entryOf(ready_, word(point)));
      ir_.CreateStore(word(0), entryOf(waiting_, word(point)));
    }
  }

  void goTo(uint32_t point, Value* warps) {
    ir_.CreateStore(warps, running_);
    ir_.CreateBr(starts_[point]);
  }

  /// Before a barrier opens, warps that have bailed out must come to it too.
  void awaitFibers() {
    if (!kernel_.mayBailOut) {
      return;
    }
    BasicBlock* await = newBlock("await");
    BasicBlock* arrived = newBlock("arrived");
    Value* fibers = load(ir_.CreateInBoundsPtrAdd(entry_->getArg(kBlockArgument),
                                                  ir_.getInt64(offsetof(cpu::Block, fiberWarps))));
    ir_.CreateCondBr(ir_.CreateIsNull(fibers), arrived, await,
                     llvm::MDBuilder(ir_.getContext()).createLikelyBranchWeights());
    ir_.SetInsertPoint(await);
    callDevice(ir_, offsetof(cpu::Callbacks, awaitFibers), ir_.getVoidTy(), {});
    ir_.CreateBr(arrived);
    ir_.SetInsertPoint(arrived);
  }

  bool isAtBarrier(uint32_t point) const {
    return kernel_.points[point].reason == cpu::Suspension::Barrier;
  }

  void runPoint(uint32_t point) {
    const llvm::ArrayRef<uint32_t> successors = kernel_.points[point].successors;
    Value* warps = load(running_);
    for (const uint32_t successor : successors) {
      ir_.CreateStore(word(0), arrived_[successor]);
    }
    if (unrolledWarps_ != 0) {
      runEachWarp(point);
    } else {
      loopOverWarps(point);
    }
    if (!successors.empty()) {
      // The loop does not note the last successor: it gets the warps that went nowhere else.
      for (const uint32_t successor : successors.drop_back()) {
        warps = ir_.CreateXor(warps, load(arrived_[successor]));
      }
      ir_.CreateStore(warps, arrived_[successors.back()]);
    }
    passCommonValuesOn();
    leavePoint(successors);
  }

  void loopOverWarps(uint32_t point) {
    BasicBlock* finished = newBlock("finished");
    BasicBlock* alone = newBlock("warp");
    BasicBlock* next = alone;
    if (const auto fast = makeOptimisticStep(pipeline_, *kernel_.step, point, vectorBytes_)) {
      next = runOptimistically(point, *fast, alone, finished);
    }
    ir_.CreateBr(next);
    ir_.SetInsertPoint(alone);
    const auto [destination, rest] = stepFirstWarps(point, *kernel_.step, 1);
    noteArrival(point, destination, rest);
    ir_.CreateCondBr(ir_.CreateIsNull(rest), finished, alone);

    ir_.SetInsertPoint(finished);
  }

  void runEachWarp(uint32_t point) {
    for (uint32_t warp = 0; warp < unrolledWarps_; ++warp) {
      BasicBlock* runs = newBlock("warp");
      BasicBlock* next = newBlock("next");
      Value* running = load(running_);
      ir_.CreateCondBr(ir_.CreateIsNull(ir_.CreateAnd(running, 1U << warp)), next, runs);
      ir_.SetInsertPoint(runs);
      noteArrival(point, callStep(point, *kernel_.step, {word(warp)}),
                  ir_.CreateXor(running, 1U << warp));
      ir_.CreateBr(next);
      ir_.SetInsertPoint(next);
    }
  }

  /// Returns the start of a loop that goes on to `alone` with the warps that it cannot take.
  BasicBlock* runOptimistically(uint32_t point, const OptimisticStep& fast, BasicBlock* alone,
                                BasicBlock* finished) {
    const llvm::IRBuilderBase::InsertPointGuard guard(ir_);
    BasicBlock* test = newBlock("enough");
    BasicBlock* attempt = newBlock("optimistic");
    BasicBlock* agreed = newBlock("agreed");
    ir_.SetInsertPoint(test);
    Value* count = ir_.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, load(running_));
    ir_.CreateCondBr(ir_.CreateICmpUGE(count, word(fast.warps)), attempt, alone);
    ir_.SetInsertPoint(attempt);
    const auto [destination, rest] = stepFirstWarps(point, *fast.step, fast.warps);
    ir_.CreateCondBr(ir_.CreateICmpEQ(destination, word(kAssumptionFailed)), alone, agreed);
    ir_.SetInsertPoint(agreed);
    noteArrival(point, destination, rest);
    ir_.CreateCondBr(ir_.CreateIsNull(rest), finished, test);
    return test;
  }

  /// Runs the first `count` running warps. Returns where they stop, and the other warps.
  std::pair<Value*, Value*> stepFirstWarps(uint32_t point, llvm::Function& step, unsigned count) {
    llvm::SmallVector<Value*> warps;
    Value* rest = load(running_);
    while (warps.size() < count) {
      warps.push_back(ir_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, rest, ir_.getTrue()));
      rest = ir_.CreateAnd(rest, ir_.CreateSub(rest, word(1)));
    }
    return {callStep(point, step, warps), rest};
  }

  Value* callStep(uint32_t point, llvm::Function& step, llvm::ArrayRef<Value*> warps) {
    llvm::SmallVector<Value*> arguments{
        entry_->getArg(kBlockArgument), nullptr, nullptr, word(point), commonIn_, commonOut_};
    arguments[kFrameArgument] = frameOf(warps[0], warps.size());
    arguments[kWarpArgument] = warps[0];
    for (Value* warp : warps.drop_front()) {
      arguments.append({frameOf(warp, warps.size()), warp});
    }
    for (llvm::Type* unused : step.getFunctionType()->params().drop_front(arguments.size())) {
      arguments.push_back(llvm::PoisonValue::get(unused));
    }
    calls_.push_back(ir_.CreateCall(&step, arguments));
    return calls_.back();
  }

  void noteArrival(uint32_t point, Value* destination, Value* rest) {
    const llvm::ArrayRef<uint32_t> successors = kernel_.points[point].successors;
    Value* moved = ir_.CreateXor(load(running_), rest);
    for (const uint32_t successor : successors.drop_back(!successors.empty())) {
      Value* arrives = ir_.CreateICmpEQ(destination, word(successor));
      if (kernel_.exitTogether) {
        // Only the last warp's answer counts, so LLVM moves this out of the loop.
        ir_.CreateStore(ir_.CreateSelect(arrives, load(live_), word(0)), arrived_[successor]);
      } else {
        addTo(arrived_[successor], ir_.CreateSelect(arrives, moved, word(0)));
      }
    }
    ir_.CreateStore(rest, running_);
  }

  Value* frameOf(Value* warp, unsigned atOnce) {
    Value* frames = loadBlockField(ir_, ir_.getPtrTy(), offsetof(cpu::Block, frames));
    // If each warp ends before the next begins, all can use the first frame.
    const bool inTurn = kernel_.points.size() == 1 && atOnce == 1 && !kernel_.mayBailOut;
    const uint32_t stride = inTurn ? 0 : kernel_.frameBytes;
    return ir_.CreateInBoundsPtrAdd(
        frames, ir_.CreateMul(ir_.CreateZExt(warp, ir_.getInt64Ty()), ir_.getInt64(stride)));
  }

  void passCommonValuesOn() {
    for (const auto [slot, type] : llvm::enumerate(kernel_.commonValues)) {
      Value* offset = ir_.getInt64(slot * kCommonValueBytes);
      ir_.CreateStore(ir_.CreateLoad(type, ir_.CreatePtrAdd(commonOut_, offset)),
                      ir_.CreatePtrAdd(commonIn_, offset));
    }
  }

  void leavePoint(llvm::ArrayRef<uint32_t> successors) {
    Value* live = load(live_);
    if (!successors.empty() && successors.front() == 0) {
      successors.consume_front();
      live = ir_.CreateXor(live, load(arrived_[0]));
      ir_.CreateStore(live, live_);
      BasicBlock* more = newBlock("more");
      ir_.CreateCondBr(ir_.CreateIsNull(live), done_, more);
      ir_.SetInsertPoint(more);
    }
    for (const uint32_t successor : successors) {
      BasicBlock* together = newBlock("together");
      BasicBlock* apart = newBlock("apart");
      ir_.CreateCondBr(ir_.CreateICmpEQ(load(arrived_[successor]), live), together, apart);
      ir_.SetInsertPoint(together);
      if (isAtBarrier(successor)) {
        awaitFibers();
      }
      goTo(successor, live);
      ir_.SetInsertPoint(apart);
    }
    if (kernel_.suspendTogether) {
      ir_.CreateUnreachable();
      return;
    }
    for (const uint32_t successor : successors) {
      addTo(entryOf(isAtBarrier(successor) ? waiting_ : ready_, word(successor)),
            load(arrived_[successor]));
    }
    ir_.CreateBr(dispatcher_);
  }

  /// Runs the earliest point with ready warps. If there is none, all are at barriers: frees them.
  void buildDispatcher() {
    const uint32_t count = kernel_.points.size();
    ir_.SetInsertPoint(dispatcher_);
    for (uint32_t point = 1; point < count; ++point) {
      BasicBlock* found = newBlock("found");
      BasicBlock* next = newBlock("next");
      Value* warps = load(entryOf(ready_, word(point)));
      ir_.CreateCondBr(ir_.CreateIsNull(warps), next, found);
      ir_.SetInsertPoint(found);
      ir_.CreateStore(word(0), entryOf(ready_, word(point)));
      goTo(point, warps);
      ir_.SetInsertPoint(next);
    }
    awaitFibers();
    for (uint32_t point = 1; point < count; ++point) {
      ir_.CreateStore(load(entryOf(waiting_, word(point))), entryOf(ready_, word(point)));
      ir_.CreateStore(word(0), entryOf(waiting_, word(point)));
    }
    ir_.CreateBr(count == 1 ? done_ : dispatcher_);
  }

  const Pipeline& pipeline_;
  const ResumableKernel& kernel_;
  unsigned vectorBytes_;
  uint32_t unrolledWarps_;
  llvm::IRBuilder<> ir_;
  llvm::Function* entry_;
  llvm::SmallVector<BasicBlock*> starts_;
  BasicBlock* dispatcher_ = nullptr;
  BasicBlock* done_ = nullptr;
  llvm::SmallVector<llvm::CallInst*> calls_;

  Value* live_ = nullptr;
  Value* running_ = nullptr;           // those that the current point has yet to run
  llvm::SmallVector<Value*> arrived_;  // for each point, those that the current point sent there
  Value* ready_ = nullptr;             // a table by point, as is the next
  Value* waiting_ = nullptr;
  Value* commonIn_ = nullptr;
  Value* commonOut_ = nullptr;
};

}  // namespace

bool needsScheduler(llvm::Function& kernel) {
  return llvm::any_of(llvm::instructions(kernel), [](const llvm::Instruction& instruction) {
    if (intrinsicOf(instruction) == Intrinsic::Barrier) {
      return isClusterBarrier(instruction) ||
             !llvm::PatternMatch::match(instruction.getOperand(1), llvm::PatternMatch::m_Zero());
    }
    return suspends(instruction);
  });
}

bool fitsBlockLoops(llvm::Function& kernel) {
  if (llvm::count_if(llvm::instructions(kernel), suspends) > kMostPoints) {
    return false;
  }
  const size_t limit =
      std::min(size_t{kernel.getInstructionCount()} * 3 / 2 + kLoopCopyAllowance, kLargestKernel);
  size_t size = regionSize(kernel.getEntryBlock().front());
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    if (size <= limit && suspends(instruction)) {
      size += regionSize(*instruction.getNextNode());
    }
  }
  return size <= limit;
}

llvm::Function* makeWarpEntry(const ResumableKernel& kernel) {
  llvm::IRBuilder<> ir(kernel.step->getContext());
  llvm::Function* entry =
      createEntry(kernel, ir.getInt32Ty(), {ir.getPtrTy(), ir.getPtrTy(), ir.getInt32Ty()});
  ir.SetInsertPoint(&entry->getEntryBlock());
  Value* resumePoint = warpStateField(ir, offsetof(cpu::WarpState, resumePoint));
  Value* unused = llvm::PoisonValue::get(ir.getPtrTy());
  llvm::CallInst* next =
      ir.CreateCall(kernel.step, {entry->getArg(kBlockArgument), entry->getArg(kFrameArgument),
                                  entry->getArg(kWarpArgument),
                                  ir.CreateLoad(ir.getInt32Ty(), resumePoint), unused, unused});
  ir.CreateStore(next, resumePoint);
  const auto reasons = llvm::to_vector(llvm::map_range(
      kernel.points, [](const ResumePoint& point) { return static_cast<uint32_t>(point.reason); }));
  llvm::Constant* values = llvm::ConstantDataArray::get(ir.getContext(), reasons);
  auto* table = llvm::cast<llvm::GlobalVariable>(
      entry->getParent()->getOrInsertGlobal("anywarp.reasons", values->getType()));
  table->setInitializer(values);
  table->setConstant(true);
  table->setLinkage(llvm::GlobalValue::PrivateLinkage);
  ir.CreateRet(ir.CreateLoad(ir.getInt32Ty(), ir.CreateGEP(ir.getInt32Ty(), table, next)));
  inlineCall(*next);
  kernel.step->eraseFromParent();
  return entry;
}

llvm::Function* makeBlockEntry(const Pipeline& pipeline, const ResumableKernel& kernel,
                               unsigned vectorBytes, uint32_t unrolledWarps) {
  return BlockLoops(pipeline, kernel, vectorBytes, unrolledWarps).build();
}

}  // namespace anywarp::compiler
