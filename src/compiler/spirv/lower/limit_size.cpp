#include "compiler/spirv/lower/limit_size.h"

#include "compiler/ir/back_end.h"

namespace anywarp::compiler::spirv {
namespace {

constexpr uint64_t kMostBlocks = 16'000;
/// Its time grows with the square of their number.
constexpr uint64_t kMostBlocksOnLavapipe = 6'000;

using BlockCounts = llvm::DenseMap<const llvm::Function*, uint64_t>;

/// A recursive call counts as none, and is refused later.
uint64_t countInlinedBlocks(const llvm::Function& function, BlockCounts& counts) {
  if (const auto [known, isNew] = counts.try_emplace(&function, 1); !isNew) {
    return known->second;
  }
  uint64_t blocks = function.size();
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee != nullptr && !callee->isDeclaration()) {
      // Its first block joins the caller's.
      blocks = llvm::SaturatingAdd(blocks, countInlinedBlocks(*callee, counts) - 1);
    }
  }
  return counts[&function] = blocks;
}

}  // namespace

void limitSize(const llvm::Function& kernel, const Traits& traits) {
  const uint64_t most = traits.lavapipe ? kMostBlocksOnLavapipe : kMostBlocks;
  BlockCounts counts;
  if (const uint64_t blocks = countInlinedBlocks(kernel, counts); blocks > most) {
    throw Refusal(formatted("it has {} basic blocks with its calls inlined, and the limit is {}",
                            blocks, most));
  }
}

}  // namespace anywarp::compiler::spirv
