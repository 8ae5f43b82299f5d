#include "compiler/cpu/tune/sink_to_rare.h"

#include "compiler/cpu/tune/warp_cost.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;

constexpr size_t kMostRareCopies = 8;

/// For each block that uses it, the first user there. Empty unless all those blocks are rare.
llvm::MapVector<BasicBlock*, Instruction*> rareUsersOf(
    Instruction& instruction, const llvm::SetVector<const BasicBlock*>& usual) {
  llvm::MapVector<BasicBlock*, Instruction*> users;
  for (llvm::User* any : instruction.users()) {
    auto* user = llvm::cast<Instruction>(any);
    if (usual.contains(user->getParent()) || llvm::isa<llvm::PHINode>(user)) {
      return {};
    }
    Instruction*& first = users[user->getParent()];
    first = first == nullptr || user->comesBefore(first) ? user : first;
  }
  return users;
}

}  // namespace

void sinkIntoRareBlocks(llvm::Function& function) {
  const auto usual = usualBlocks(function);
  // Users first, so that a whole chain follows its last link.
  for (BasicBlock* block : llvm::post_order(&function)) {
    for (Instruction& instruction : llvm::make_early_inc_range(llvm::reverse(*block))) {
      if (!usual.contains(block) || !instruction.getType()->isVectorTy() ||
          instruction.mayReadOrWriteMemory() ||
          llvm::isa<llvm::PHINode, llvm::FreezeInst>(instruction) ||
          !llvm::isSafeToSpeculativelyExecute(&instruction)) {
        continue;
      }
      const auto users = rareUsersOf(instruction, usual);
      if (users.empty() || users.size() > kMostRareCopies) {
        continue;
      }
      for (const auto& [rare, first] : users) {
        Instruction* copy = instruction.clone();
        copy->insertBefore(first->getIterator());
        instruction.replaceUsesWithIf(copy, [&](const llvm::Use& use) {
          return llvm::cast<Instruction>(use.getUser())->getParent() == rare;
        });
      }
      instruction.eraseFromParent();
    }
  }
}

}  // namespace anywarp::compiler
