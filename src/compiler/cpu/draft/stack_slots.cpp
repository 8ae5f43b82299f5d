// Linear scan, over the span from the first to the last place where each variable is live.
#include "compiler/cpu/draft/stack_slots.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include <map>

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;

struct LiveSpan {
  llvm::AllocaInst* variable;
  unsigned begin = UINT_MAX;
  unsigned end = 0;

  void cover(unsigned position) {
    begin = std::min(begin, position);
    end = std::max(end, position);
  }
};

class SpanFinder {
 public:
  SpanFinder(llvm::Function& function, const llvm::DenseSet<const llvm::Use*>& writes)
      : writes_(writes) {
    for (const BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) {
      for (const llvm::Instruction& instruction : *block) {
        positions_.try_emplace(&instruction, positions_.size());
      }
    }
  }

  LiveSpan spanOf(llvm::AllocaInst* variable) const {
    LiveSpan span{variable};
    llvm::SmallDenseMap<const BasicBlock*, unsigned> firstWrites;
    llvm::SmallVector<const llvm::Instruction*> readers;
    for (const llvm::Use& use : variable->uses()) {
      const auto* user = llvm::cast<llvm::Instruction>(use.getUser());
      span.cover(positions_.at(user));
      if (writes_.contains(&use)) {
        unsigned& first = firstWrites.try_emplace(user->getParent(), UINT_MAX).first->second;
        first = std::min(first, positions_.at(user));
      } else {
        readers.push_back(user);
      }
    }
    llvm::SmallSetVector<const BasicBlock*, 8> liveIn;
    for (const llvm::Instruction* reader : readers) {
      if (firstWrites.lookup_or(reader->getParent(), UINT_MAX) >= positions_.at(reader)) {
        liveIn.insert(reader->getParent());
      }
    }
    for (size_t next = 0; next < liveIn.size(); ++next) {
      span.cover(positions_.at(&liveIn[next]->front()));
      for (const BasicBlock* before : llvm::predecessors(liveIn[next])) {
        span.cover(positions_.at(before->getTerminator()));
        if (!firstWrites.contains(before)) {
          liveIn.insert(before);
        }
      }
    }
    return span;
  }

 private:
  const llvm::DenseSet<const llvm::Use*>& writes_;
  llvm::DenseMap<const llvm::Instruction*, unsigned> positions_;
};

}  // namespace

void shareStackSlots(llvm::Function& function, llvm::ArrayRef<llvm::AllocaInst*> variables,
                     const llvm::DenseSet<const llvm::Use*>& writes) {
  const SpanFinder finder(function, writes);
  auto spans = llvm::map_to_vector(variables, [&](auto* each) { return finder.spanOf(each); });
  std::ranges::stable_sort(spans, {}, &LiveSpan::begin);
  const auto bytesOf = [&](const llvm::AllocaInst* variable) -> uint64_t {
    return *variable->getAllocationSize(function.getDataLayout());
  };
  std::multimap<unsigned, llvm::AllocaInst*> occupied;
  std::map<uint64_t, llvm::SmallVector<llvm::AllocaInst*>> freeBySize;
  for (const LiveSpan& span : spans) {
    while (!occupied.empty() && occupied.begin()->first < span.begin) {
      llvm::AllocaInst* ended = occupied.extract(occupied.begin()).mapped();
      freeBySize[bytesOf(ended)].push_back(ended);
    }
    llvm::AllocaInst* slot = span.variable;
    if (auto& free = freeBySize[bytesOf(slot)]; !free.empty()) {
      slot = free.pop_back_val();
      span.variable->replaceAllUsesWith(slot);
      span.variable->eraseFromParent();
    }
    occupied.emplace(span.end, slot);
  }
}

}  // namespace anywarp::compiler
