#include "compiler/cpu/matrix/live_ranges.h"

namespace anywarp::compiler {

void LiveRange::add(unsigned begin, unsigned end) {
  if (begin >= end) {
    return;
  }
  auto run = ends_.upper_bound(end);
  while (run != ends_.begin() && std::prev(run)->second >= begin) {
    const auto touched = ends_.extract(std::prev(run));
    begin = std::min(begin, touched.key());
    end = std::max(end, touched.mapped());
  }
  ends_.emplace_hint(run, begin, end);
}

void LiveRange::add(const LiveRange& other) {
  for (const auto& [begin, end] : other.ends_) {
    add(begin, end);
  }
}

bool LiveRange::overlaps(unsigned begin, unsigned end) const {
  const auto after = ends_.lower_bound(end);
  return after != ends_.begin() && std::prev(after)->second > begin;
}

bool LiveRange::overlaps(const LiveRange& other) const {
  const bool isShorter = runCount() < other.runCount();
  const LiveRange& longer = isShorter ? other : *this;
  return llvm::any_of(isShorter ? ends_ : other.ends_,
                      [&](const auto& run) { return longer.overlaps(run.first, run.second); });
}

Positions::Positions(const llvm::Function& function) {
  unsigned position = 0;
  for (const llvm::BasicBlock& block : function) {
    position += block.phis().empty() ? 0 : 1;
    for (const llvm::Instruction& instruction : block) {
      position += llvm::isa<llvm::PHINode>(instruction) ? 0 : 1;
      positions_[&instruction] = position;
    }
  }
}

LiveRange Positions::rangeOf(const llvm::Instruction& definition,
                             llvm::ArrayRef<const llvm::Instruction*> readers) const {
  LiveRange range;
  range.add(of(definition), of(definition) + 1);
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> entered;
  llvm::SmallVector<const llvm::BasicBlock*> earlier;
  const auto liveUpTo = [&](const llvm::BasicBlock* block, unsigned end) {
    const bool defines = block == definition.getParent();
    range.add(of(defines ? definition : block->front()), end);
    if (!defines && entered.insert(block).second) {
      llvm::append_range(earlier, llvm::predecessors(block));
    }
  };
  for (const llvm::Instruction* reader : readers) {
    liveUpTo(reader->getParent(), of(*reader));
  }
  while (!earlier.empty()) {
    const llvm::BasicBlock* block = earlier.pop_back_val();
    // Up to the start of the next block, so that their runs join.
    liveUpTo(block, of(*block->getTerminator()) + 1);
  }
  return range;
}

}  // namespace anywarp::compiler
