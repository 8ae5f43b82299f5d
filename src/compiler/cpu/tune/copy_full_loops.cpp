#include "compiler/cpu/tune/copy_full_loops.h"

#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/cpu/tune/warp_cost.h"
#include "compiler/cpu/vectorize/warp_types.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::PHINode;

/// In instructions, for all of a function's copies.
constexpr size_t kMostCopied = 1500;

/// Null unless the loop has the running lanes in a phi.
PHINode* activeMaskOf(const llvm::Loop& loop) {
  const auto phis = loop.getHeader()->phis();
  const auto found = llvm::find_if(phis, isActiveMask);
  return found != phis.end() ? &*found : nullptr;
}

bool canBeCopied(const llvm::Loop& loop) {
  return loop.isLoopSimplifyForm() && llvm::all_of(loop.blocks(), [](const BasicBlock* block) {
           return llvm::none_of(*block, [](const Instruction& instruction) {
             return intrinsicOf(instruction) == Intrinsic::Suspend;
           });
         });
}

/// Needs LCSSA form.
void copyLoop(const llvm::Loop& loop, PHINode& mask) {
  BasicBlock* header = loop.getHeader();
  BasicBlock* before = loop.getLoopPreheader();
  BasicBlock* latch = loop.getLoopLatch();
  llvm::ValueToValueMapTy map;
  const auto copyOf = [&](llvm::Value* value) -> llvm::Value* {
    return map.count(value) != 0 ? static_cast<llvm::Value*>(map[value]) : value;
  };
  llvm::SmallVector<BasicBlock*> copies;
  for (BasicBlock* block : loop.blocks()) {
    copies.push_back(llvm::CloneBasicBlock(block, map, ".full", header->getParent()));
    copies.back()->moveBefore(header);
    map[block] = copies.back();
  }
  llvm::remapInstructionsInBlocks(copies, map);
  llvm::SmallVector<llvm::Loop::Edge> exits;
  loop.getExitEdges(exits);
  for (const auto& [from, to] : exits) {
    for (PHINode& phi : to->phis()) {
      phi.addIncoming(copyOf(phi.getIncomingValueForBlock(from)),
                      llvm::cast<BasicBlock>(map[from]));
    }
  }

  auto* fullHeader = llvm::cast<BasicBlock>(map[header]);
  auto* fullLatch = llvm::cast<BasicBlock>(map[latch]);
  BasicBlock* again = BasicBlock::Create(header->getContext(), "full", header->getParent(), header);
  fullLatch->getTerminator()->replaceSuccessorWith(fullHeader, again);
  fullHeader->replacePhiUsesWith(fullLatch, again);
  for (PHINode& phi : header->phis()) {
    phi.addIncoming(copyOf(phi.getIncomingValueForBlock(latch)), again);
  }
  before->getTerminator()->eraseFromParent();
  for (BasicBlock* from : {before, again}) {
    llvm::IRBuilder<> ir(from);
    llvm::Value* bits = ir.CreateBitCast(mask.getIncomingValueForBlock(from), ir.getInt32Ty());
    ir.CreateCondBr(ir.CreateICmpEQ(bits, ir.getInt32(-1)), fullHeader, header);
  }
  copyOf(&mask)->replaceAllUsesWith(llvm::Constant::getAllOnesValue(mask.getType()));
}

}  // namespace

void copyFullLoops(llvm::Function& function) {
  llvm::DominatorTree dominators(function);
  llvm::LoopInfo loops(dominators);
  const auto usual = usualBlocks(function);
  llvm::SmallVector<llvm::Loop*> chosen;
  size_t copied = 0;
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    size_t size = 0;
    for (const BasicBlock* block : loop->blocks()) {
      size += block->size();
    }
    if (!loop->isInnermost() || !usual.contains(loop->getHeader()) || copied + size > kMostCopied ||
        activeMaskOf(*loop) == nullptr) {
      continue;
    }
    llvm::simplifyLoop(loop, &dominators, &loops, nullptr, nullptr, nullptr, false);
    if (loop->isInnermost() && canBeCopied(*loop)) {
      chosen.push_back(loop);
      copied += size;
    }
  }
  for (llvm::Loop* loop : chosen) {
    llvm::formLCSSA(*loop, dominators, &loops, nullptr);
  }
  for (const llvm::Loop* loop : chosen) {
    if (PHINode* mask = activeMaskOf(*loop); mask != nullptr && loop->isLoopSimplifyForm()) {
      copyLoop(*loop, *mask);
    }
  }
}

}  // namespace anywarp::compiler
