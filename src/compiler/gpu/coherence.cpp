#include "compiler/gpu/coherence.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using BlockEffects = llvm::DenseMap<const BasicBlock*, unsigned>;

/// Whether it is an offset from one of the launch's own tables, which hold no data of the program.
bool isInOwnTable(const llvm::Value* address, unsigned depth = 0) {
  constexpr unsigned kDeepest = 5;
  constexpr std::array kTables{
      offsetof(gpu::LaunchHeader, record), offsetof(gpu::LaunchHeader, report),
      offsetof(gpu::LaunchHeader, translations), offsetof(gpu::LaunchHeader, counters)};
  if (const std::optional<uint32_t> word = launchWordOf(*address)) {
    return llvm::is_contained(kTables, *word);
  }
  const unsigned opcode = llvm::Operator::getOpcode(address);
  return (opcode == Instruction::Add || opcode == Instruction::IntToPtr) && depth < kDeepest &&
         llvm::any_of(
             llvm::cast<llvm::User>(address)->operand_values(),
             [&](const llvm::Value* term) { return isInOwnTable(term, depth + 1); });
}

bool isOrderedAccess(const Instruction& access) {
  if (const auto* read = llvm::dyn_cast<llvm::LoadInst>(&access)) {
    return llvm::isStrongerThanMonotonic(read->getOrdering());
  }
  if (const auto* write = llvm::dyn_cast<llvm::StoreInst>(&access)) {
    return llvm::isStrongerThanMonotonic(write->getOrdering());
  }
  const auto* change = llvm::dyn_cast<llvm::AtomicRMWInst>(&access);
  return llvm::isStrongerThanMonotonic(
      change != nullptr ? change->getOrdering()
                        : llvm::cast<llvm::AtomicCmpXchgInst>(access).getMergedOrdering());
}

unsigned effectsOfAccess(Instruction& access) {
  if (isOrderedAccess(access)) {
    return kReadsGlobal | kWritesGlobal;
  }
  if (accessedSpace(access) != kBufferSpace || isReadOnly(access) ||
      isInOwnTable(pointerUse(access))) {
    return 0;
  }
  if (access.isAtomic()) {
    return kReadsGlobal | kWritesGlobal;
  }
  return llvm::isa<llvm::LoadInst>(access) ? kReadsGlobal : kWritesGlobal;
}

/// For each block, the effects of all that lead to it by one or more steps.
BlockEffects spread(const BlockEffects& own, auto stepsFrom) {
  BlockEffects reached;
  llvm::SmallVector<const BasicBlock*> changed(llvm::make_first_range(own));
  while (!changed.empty()) {
    const BasicBlock* block = changed.pop_back_val();
    const unsigned effects = own.lookup(block) | reached.lookup(block);
    for (const BasicBlock* next : stepsFrom(block)) {
      if (unsigned& known = reached[next]; (effects & ~known) != 0) {
        known |= effects;
        changed.push_back(next);
      }
    }
  }
  return reached;
}

GlobalOrdering orderingBetween(unsigned before, unsigned after) {
  if ((before & kWritesGlobal) != 0 && after != 0) {
    return GlobalOrdering::Visibility;
  }
  return before != 0 && (after & kWritesGlobal) != 0 ? GlobalOrdering::Order : GlobalOrdering::None;
}

}  // namespace

void separateReadOnlyLoads(llvm::Function& function) {
  for (Instruction& access : llvm::instructions(function)) {
    if (access.hasMetadata(kReadOnlyMetadata)) {
      llvm::IRBuilder<> ir(&access);
      pointerUse(access).set(pointerTo(addressOf(ir, pointerUse(access)), kConstantSpace));
    }
  }
}

void markReadOnly(Instruction& load) {
  load.setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(load.getContext(), {}));
}

bool isReadOnly(const Instruction& access) {
  return access.hasMetadata(llvm::LLVMContext::MD_invariant_load);
}

llvm::SmallVector<std::pair<Instruction*, GlobalOrdering>> findGlobalOrderings(
    llvm::Function& kernel, llvm::function_ref<bool(const Instruction&)> isBarrier,
    llvm::function_ref<unsigned(const Instruction&)> effectsOfCall) {
  const auto effectsOf = [&](Instruction& instruction) {
    if (llvm::isa<llvm::CallInst>(instruction)) {
      return isBarrier(instruction) ? 0 : effectsOfCall(instruction);
    }
    return isAccess(instruction) ? effectsOfAccess(instruction) : 0;
  };
  BlockEffects own;
  for (Instruction& instruction : llvm::instructions(kernel)) {
    own[instruction.getParent()] |= effectsOf(instruction);
  }
  const BlockEffects earlier = spread(own, [](auto* block) { return llvm::successors(block); });
  const BlockEffects later = spread(own, [](auto* block) { return llvm::predecessors(block); });

  llvm::SmallVector<std::pair<Instruction*, GlobalOrdering>> orderings;
  for (BasicBlock& block : kernel) {
    llvm::SmallVector<unsigned> beforeBarriers;
    unsigned before = earlier.lookup(&block);
    for (Instruction& instruction : block) {
      beforeBarriers.append(isBarrier(instruction) ? 1 : 0, before);
      before |= effectsOf(instruction);
    }
    unsigned after = later.lookup(&block);
    for (Instruction& instruction : llvm::reverse(block)) {
      if (isBarrier(instruction)) {
        orderings.emplace_back(&instruction, orderingBetween(beforeBarriers.pop_back_val(), after));
      }
      after |= effectsOf(instruction);
    }
  }
  return orderings;
}

}  // namespace anywarp::compiler
