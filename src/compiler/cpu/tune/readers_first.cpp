#include "compiler/cpu/tune/readers_first.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace anywarp::compiler {
namespace {

using llvm::Instruction;

/// What a warp may have done since its last barrier. Each stage follows the one before.
enum class Stage { NoBarrier, LeftBarrier, ReadShared, WaitedForMemory };

bool accesses(const Instruction& instruction, Space space) {
  return llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) &&
         llvm::getLoadStoreAddressSpace(&instruction) == space;
}

Stage after(const Instruction& instruction, Stage stage) {
  if (const auto intrinsic = intrinsicOf(instruction); intrinsic && isBarrier(*intrinsic)) {
    return Stage::LeftBarrier;
  }
  if (stage == Stage::LeftBarrier && llvm::isa<llvm::LoadInst>(instruction) &&
      accesses(instruction, kSharedSpace)) {
    return Stage::ReadShared;
  }
  const bool slow =
      accesses(instruction, kGlobalSpace) || llvm::isa<llvm::AtomicRMWInst>(instruction);
  return stage == Stage::ReadShared && slow ? Stage::WaitedForMemory : stage;
}

/// Such a result has a slot for each warp, or one for the block. The latter is usually written
/// straight from the former, by one warp, which needs no turn.
bool mayOverwriteResult(const Instruction& instruction, Stage stage, const LaneAnalysis& analysis) {
  if (!llvm::isa<llvm::StoreInst>(instruction) || !accesses(instruction, kSharedSpace)) {
    return false;
  }
  const llvm::Value* address = llvm::getLoadStorePointerOperand(&instruction);
  return llvm::isa<llvm::Constant>(address)
             ? stage == Stage::WaitedForMemory
             : stage >= Stage::ReadShared && analysis.shape(address).isUniform();
}

}  // namespace

llvm::SmallVector<llvm::CallInst*> letReadersGoFirst(llvm::Function& kernel,
                                                     const LaneAnalysis& analysis) {
  llvm::SetVector<Instruction*> stores;
  llvm::SetVector<std::pair<llvm::BasicBlock*, int>> reached;
  reached.insert({&kernel.getEntryBlock(), static_cast<int>(Stage::NoBarrier)});
  for (size_t i = 0; i < reached.size(); ++i) {
    llvm::BasicBlock* block = reached[i].first;
    auto stage = static_cast<Stage>(reached[i].second);
    for (Instruction& instruction : *block) {
      if (mayOverwriteResult(instruction, stage, analysis)) {
        stores.insert(&instruction);
        stage = Stage::NoBarrier;
      }
      stage = after(instruction, stage);
    }
    for (llvm::BasicBlock* successor : llvm::successors(block)) {
      reached.insert({successor, static_cast<int>(stage)});
    }
  }
  return llvm::map_to_vector(stores, [](Instruction* store) {
    llvm::IRBuilder<> ir(store);
    return callIntrinsic(ir, Intrinsic::Yield, ir.getInt32(1));
  });
}

}  // namespace anywarp::compiler
