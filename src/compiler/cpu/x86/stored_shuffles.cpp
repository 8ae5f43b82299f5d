#include "compiler/cpu/x86/stored_shuffles.h"

namespace anywarp::compiler {

void fillStoredShuffles(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction);
    if (shuffle == nullptr || llvm::none_of(shuffle->users(), llvm::IsaPred<llvm::StoreInst>)) {
      continue;
    }
    const unsigned sources =
        2 * llvm::cast<llvm::FixedVectorType>(shuffle->getOperand(0)->getType())->getNumElements();
    llvm::SmallVector<int> mask(shuffle->getShuffleMask());
    for (const auto [place, source] : llvm::enumerate(mask)) {
      source = source == llvm::PoisonMaskElem ? static_cast<int>(place % sources) : source;
    }
    shuffle->setShuffleMask(mask);
  }
}

}  // namespace anywarp::compiler
