#include "compiler/gpu/sync/limit_spinning.h"

#include "compiler/gpu/lower_services.h"
#include "compiler/passes/polling.h"

namespace anywarp::compiler {
namespace {

/// Some seconds' worth. A GPU's memory is slow to answer, and so is a barrier in software.
constexpr uint32_t kMostQuickSpins = 1 << 28;
constexpr uint32_t kMostSlowSpins = 1 << 23;
/// How often a thread looks whether another has failed, and so may never answer.
constexpr uint32_t kSpinsBetweenLooks = 1 << 12;

bool anyInstruction(const llvm::Loop& loop, llvm::function_ref<bool(llvm::Instruction&)> test) {
  return llvm::any_of(loop.blocks(),
                      [&](llvm::BasicBlock* block) { return llvm::any_of(*block, test); });
}

bool watchesOthers(llvm::Instruction& access) {
  return isAccess(access) && access.isAtomic() && !access.use_empty();
}

bool watchesOtherBlocks(llvm::Instruction& access) {
  return watchesOthers(access) && accessedSpace(access) != kSharedSpace;
}

/// At the loop's latch: whether the values are what they were a round before.
llvm::Value* repeats(llvm::IRBuilderBase& ir, const llvm::Loop& loop,
                     llvm::ArrayRef<llvm::Value*> values) {
  llvm::Value* same = ir.getTrue();
  for (llvm::Value* value : values) {
    llvm::Type* type =
        ir.getIntNTy(loop.getHeader()->getDataLayout().getTypeSizeInBits(value->getType()));
    llvm::Value* bits = ir.CreateBitOrPointerCast(value, type);
    auto* last = llvm::PHINode::Create(type, 2, "", loop.getHeader()->begin());
    last->addIncoming(llvm::Constant::getNullValue(type), loop.getLoopPreheader());
    last->addIncoming(bits, loop.getLoopLatch());
    same = ir.CreateAnd(ir.CreateICmpEQ(last, bits), same);
  }
  return same;
}

bool synchronizes(llvm::Instruction& instruction) {
  const auto intrinsic = intrinsicOf(instruction);
  return intrinsic && (isBarrier(*intrinsic) || takesMembers(*intrinsic));
}

void giveUpInTime(llvm::Instruction* count, Patience patience) {
  llvm::IRBuilder<> ir(count->getNextNode());
  const Expr left(ir, count);
  const auto enterIf = [&](Expr condition, bool ends) {
    ir.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(condition.get(), ir.GetInsertPoint(), ends));
  };
  enterIf((left & (kSpinsBetweenLooks - 1)) == 0, false);
  const Expr fault = load(reportAddress(ir) + offsetof(gpu::Report, fault), kBufferSpace);
  llvm::cast<llvm::LoadInst>(fault.get())->setAtomic(llvm::AtomicOrdering::Monotonic);
  enterIf(patience == Patience::Endless ? fault != 0 : (left == 0) | (fault != 0), true);
  reportFault(ir, gpu::kStalled);
  llvm::ReplaceInstWithInst(&*ir.GetInsertPoint(), llvm::ReturnInst::Create(ir.getContext()));
}

}  // namespace

bool limitSpinning(llvm::Function& kernel, Patience patience) {
  const llvm::DominatorTree dominators(kernel);
  const llvm::LoopInfo loops(dominators);
  llvm::SmallVector<llvm::Instruction*> counts;
  bool waitsForBlocks = false;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    // Any other loop that only polls is waiting in those rounds that leave its state as it was.
    const bool alwaysWaits = spins(*loop, dominators);
    const auto state = stateOfPoll(*loop, dominators);
    if (!alwaysWaits &&
        !(state && anyInstruction(*loop, watchesOthers) && polls(*loop, dominators))) {
      continue;
    }
    waitsForBlocks |= alwaysWaits && anyInstruction(*loop, watchesOtherBlocks);
    llvm::IRBuilder<> ir(&loop->getHeader()->front());
    llvm::PHINode* left = ir.CreatePHI(ir.getInt32Ty(), 2);
    const bool slow = patience == Patience::Short || anyInstruction(*loop, synchronizes);
    llvm::Value* most = ir.getInt32(slow ? kMostSlowSpins : kMostQuickSpins);
    left->addIncoming(most, loop->getLoopPreheader());
    ir.SetInsertPoint(loop->getLoopLatch()->getTerminator());
    llvm::Value* before =
        alwaysWaits ? left : ir.CreateSelect(repeats(ir, *loop, *state), left, most);
    const Expr next = Expr(ir, before) - 1;
    left->addIncoming(next.get(), loop->getLoopLatch());
    counts.push_back(llvm::cast<llvm::Instruction>(next.get()));
  }
  for (llvm::Instruction* count : counts) {
    giveUpInTime(count, patience);
  }
  return waitsForBlocks;
}

}  // namespace anywarp::compiler
