#include "compiler/spirv/lower/merge_guarded_loads.h"

#include <llvm/ADT/DepthFirstIterator.h>

namespace anywarp::compiler::spirv {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;

/// All of them are in registers at once.
constexpr uint64_t kMostMergedBytes = 64;

/// A branch around one block.
struct Guard {
  llvm::BranchInst* branch;
  BasicBlock* arm;
  BasicBlock* join;

  bool hasConditionOf(const Guard& other) const {
    return branch->getCondition() == other.branch->getCondition() &&
           (branch->getSuccessor(0) == arm) == (other.branch->getSuccessor(0) == other.arm);
  }
};

bool isArithmetic(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return (call == nullptr || !call->isConvergent()) && !instruction.mayReadOrWriteMemory() &&
         llvm::isSafeToSpeculativelyExecute(&instruction);
}

bool isMovableLoad(const Instruction& instruction) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
  return load != nullptr && load->isSimple() &&
         llvm::is_contained({kGlobalSpace, kConstantSpace}, load->getPointerAddressSpace());
}

bool letsLoadsPass(const Instruction& instruction) {
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
    return store->isSimple() && store->getPointerAddressSpace() == kSharedSpace;
  }
  return llvm::isa<llvm::PHINode>(instruction) || isMovableLoad(instruction) ||
         isArithmetic(instruction);
}

auto bodyOf(BasicBlock& block) { return llvm::drop_end(block); }

/// nvcc writes a guard as two arms, each of them behind a jump.
void dropEmptyArm(BasicBlock& head) {
  const llvm::SmallVector<BasicBlock*> arms(llvm::successors(&head));
  if (arms.size() != 2 ||
      !llvm::all_of(arms, [&](BasicBlock* arm) { return arm->getSinglePredecessor() == &head; })) {
    return;
  }
  for (BasicBlock* arm : arms) {
    while (arm->getSingleSuccessor() != nullptr &&
           llvm::MergeBlockIntoPredecessor(arm->getSingleSuccessor())) {
    }
  }
  const auto* empty = llvm::find_if(arms, [](BasicBlock* arm) { return bodyOf(*arm).empty(); });
  if (empty != arms.end() && arms[0]->getSingleSuccessor() != nullptr &&
      arms[0]->getSingleSuccessor() == arms[1]->getSingleSuccessor() &&
      arms[0]->getSingleSuccessor()->hasNPredecessors(2)) {
    llvm::TryToSimplifyUncondBranchFromEmptyBlock(*empty);
  }
}

/// Only if its arm does nothing but load and compute.
std::optional<Guard> guardAfter(BasicBlock& head) {
  dropEmptyArm(head);
  auto* branch = llvm::dyn_cast<llvm::BranchInst>(head.getTerminator());
  for (unsigned side = 0; branch != nullptr && branch->isConditional() && side < 2; ++side) {
    BasicBlock* arm = branch->getSuccessor(side);
    BasicBlock* join = branch->getSuccessor(1 - side);
    if (arm->getSinglePredecessor() == &head && arm->getSingleSuccessor() == join &&
        join->hasNPredecessors(2) && llvm::all_of(bodyOf(*arm), [](const Instruction& each) {
          return isMovableLoad(each) || isArithmetic(each);
        })) {
      return Guard{branch, arm, join};
    }
  }
  return std::nullopt;
}

uint64_t bytesLoadedIn(const BasicBlock& arm) {
  uint64_t bytes = 0;
  for (const Instruction& load : llvm::make_filter_range(arm, isMovableLoad)) {
    bytes += arm.getDataLayout().getTypeStoreSize(load.getType());
  }
  return bytes;
}

/// What the guard's arm and its results need of the block before it, in order. Nothing if any of
/// that cannot run earlier.
std::optional<llvm::SmallVector<Instruction*>> inputsOf(const Guard& guard) {
  llvm::SmallPtrSet<const llvm::Value*, 16> needed;
  for (const Instruction& instruction : *guard.arm) {
    needed.insert_range(instruction.operand_values());
  }
  for (const llvm::PHINode& result : guard.join->phis()) {
    needed.insert_range(result.operand_values());
  }
  llvm::SmallVector<Instruction*> inputs;
  for (Instruction& instruction : llvm::reverse(*guard.branch->getParent())) {
    if (needed.contains(&instruction)) {
      if (!isArithmetic(instruction)) {
        return std::nullopt;
      }
      needed.insert_range(instruction.operand_values());
      inputs.push_back(&instruction);
    }
  }
  std::ranges::reverse(inputs);
  return inputs;
}

bool absorbNextGuard(const Guard& first) {
  BasicBlock& between = *first.join;
  const std::optional<Guard> second = guardAfter(between);
  if (!second || !second->hasConditionOf(first) || !llvm::all_of(bodyOf(between), letsLoadsPass) ||
      bytesLoadedIn(*first.arm) + bytesLoadedIn(*second->arm) > kMostMergedBytes) {
    return false;
  }
  const auto inputs = inputsOf(*second);
  if (!inputs) {
    return false;
  }
  for (Instruction* input : *inputs) {
    input->moveBefore(first.branch->getIterator());
  }
  first.arm->splice(first.arm->getTerminator()->getIterator(), second->arm, second->arm->begin(),
                    second->arm->getTerminator()->getIterator());
  for (llvm::PHINode& result : llvm::make_early_inc_range(second->join->phis())) {
    result.replaceIncomingBlockWith(second->arm, first.arm);
    result.replaceIncomingBlockWith(&between, first.branch->getParent());
    result.moveBefore(between.getFirstNonPHIIt());
  }
  llvm::ReplaceInstWithInst(second->branch, llvm::BranchInst::Create(second->join));
  second->arm->eraseFromParent();
  llvm::MergeBlockIntoPredecessor(second->join);
  return true;
}

}  // namespace

void mergeGuardedLoads(llvm::Function& kernel) {
  // A merge erases blocks that come later in this order.
  const llvm::SmallVector<llvm::WeakVH> blocks(llvm::depth_first(&kernel));
  for (llvm::Value* block : blocks) {
    const auto first = block != nullptr ? guardAfter(*llvm::cast<BasicBlock>(block)) : std::nullopt;
    while (first && absorbNextGuard(*first)) {
    }
  }
}

}  // namespace anywarp::compiler::spirv
