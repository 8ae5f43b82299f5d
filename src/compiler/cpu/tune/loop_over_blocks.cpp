#include "compiler/cpu/tune/loop_over_blocks.h"

#include <llvm/Analysis/PostDominators.h>

#include "compiler/cpu/block_context.h"
#include "compiler/ir/llvm_passes.h"
#include "compiler/passes/polling.h"
#include "compiler/passes/synchronization.h"
#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

bool endsEarlyLoads(const Instruction& instruction) {
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
    return store->getPointerAddressSpace() != kSharedSpace &&
           store->getPointerAddressSpace() != kLocalSpace;
  }
  if (const auto intrinsic = intrinsicOf(instruction)) {
    return suspends(instruction) || synchronizationOf(instruction) ||
           intrinsic == Intrinsic::Service;
  }
  return instruction.mayWriteToMemory();
}

/// The code for a load may also read a table that it has put on the stack.
bool isEarlyLoad(const Instruction& instruction) {
  using namespace llvm::PatternMatch;
  if (!instruction.hasMetadata(earlyLoadMetadata(instruction.getContext()))) {
    return false;
  }
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
    return load->isSimple() &&
           llvm::isa<llvm::IntToPtrInst>(llvm::getUnderlyingObject(load->getPointerOperand()));
  }
  return match(&instruction, m_CombineOr(m_Intrinsic<llvm::Intrinsic::masked_load>(),
                                         m_Intrinsic<llvm::Intrinsic::masked_gather>()));
}

/// Moves what every block computes alike to the end of `before`.
void hoistCommonWork(llvm::Function& entry, BasicBlock& before) {
  const llvm::PostDominatorTree postDominators(entry);
  const auto isReady = [&](const Value* operand) {
    const auto* source = llvm::dyn_cast<Instruction>(operand);
    return source == nullptr || source->getParent() == &before;
  };
  for (BasicBlock* block : llvm::ReversePostOrderTraversal(&entry)) {
    if (block == &before || !postDominators.dominates(block, &before)) {
      continue;
    }
    for (Instruction& each : llvm::make_early_inc_range(*block)) {
      const bool movable =
          isEarlyLoad(each) || each.hasMetadata(llvm::LLVMContext::MD_invariant_load) ||
          (!each.mayReadOrWriteMemory() && llvm::isSafeToSpeculativelyExecute(&each));
      if (movable && llvm::all_of(each.operand_values(), isReady)) {
        each.moveBefore(before.getTerminator()->getIterator());
      }
    }
  }
}

}  // namespace

void markEarlyLoads(llvm::Function& kernel) {
  llvm::SetVector<const BasicBlock*> late;
  for (const BasicBlock& block : kernel) {
    if (llvm::any_of(block, endsEarlyLoads)) {
      late.insert_range(llvm::successors(&block));
    }
  }
  for (size_t next = 0; next < late.size(); ++next) {
    late.insert_range(llvm::successors(late[next]));
  }
  for (BasicBlock& block : kernel) {
    const auto end = late.contains(&block) ? block.begin() : llvm::find_if(block, endsEarlyLoads);
    for (Instruction& each : llvm::make_range(block.begin(), end)) {
      auto* load = llvm::dyn_cast<llvm::LoadInst>(&each);
      if (load != nullptr && load->isSimple() && load->getPointerAddressSpace() == kGlobalSpace) {
        load->setMetadata(earlyLoadMetadata(kernel.getContext()),
                          llvm::MDNode::get(kernel.getContext(), {}));
      }
    }
  }
}

unsigned earlyLoadMetadata(llvm::LLVMContext& context) {
  return context.getMDKindID("anywarp.early");
}

void loopOverBlocks(llvm::Function& entry) {
  // A variable that is still in memory would be carried from one block to the next.
  runLlvmPasses(entry, "sroa<preserve-cfg>");
  BasicBlock& before = entry.getEntryBlock();
  for (llvm::AllocaInst* variable : localVariables(entry)) {
    variable->moveBefore(before.begin());
  }
  BasicBlock* header = before.splitBasicBlock(before.getFirstNonPHIOrDbgOrAlloca(), "block");
  BasicBlock* latch = BasicBlock::Create(entry.getContext(), "block.done", &entry);
  llvm::IRBuilder<> ir(header, header->begin());
  llvm::PHINode* index = ir.CreatePHI(ir.getInt32Ty(), 2);
  for (Instruction& each : llvm::make_early_inc_range(llvm::instructions(entry))) {
    if (blockFieldOf(each) == offsetof(cpu::Block, index)) {
      each.replaceAllUsesWith(index);
      each.eraseFromParent();
    } else if (llvm::isa<llvm::ReturnInst>(each)) {
      llvm::ReplaceInstWithInst(&each, llvm::BranchInst::Create(latch));
    }
  }
  static_assert(offsetof(cpu::Block, index) == 0);
  Value* place = entry.getArg(kBlockArgument);
  ir.SetInsertPoint(before.getTerminator());
  index->addIncoming(ir.CreateLoad(ir.getInt32Ty(), place), &before);
  Value* end = loadBlockField(ir, ir.getInt32Ty(), offsetof(cpu::Block, runEnd));

  BasicBlock* done = BasicBlock::Create(entry.getContext(), "done", &entry);
  ir.SetInsertPoint(latch);
  Value* next = ir.CreateAdd(index, ir.getInt32(1));
  index->addIncoming(next, latch);
  // The device and the functions that are not inlined read it there, even after a fault.
  ir.CreateStore(next, place, /*isVolatile=*/true);
  ir.CreateCondBr(ir.CreateICmpEQ(next, end), done, header);
  ir.SetInsertPoint(done);
  ir.CreateRetVoid();
  hoistCommonWork(entry, before);
}

}  // namespace anywarp::compiler
