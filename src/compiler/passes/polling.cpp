#include "compiler/passes/polling.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;

auto instructionsOf(const llvm::Loop& loop) {
  llvm::SmallVector<Instruction*> instructions;
  for (llvm::BasicBlock* block : loop.blocks()) {
    llvm::append_range(instructions, llvm::make_pointer_range(*block));
  }
  return instructions;
}

bool observesOtherThreads(const Instruction& instruction) {
  return instruction.isAtomic() && !instruction.use_empty();
}

/// Warps that wait for a time to pass should wait side by side.
bool readsClock(const Instruction& instruction) {
  return intrinsicOf(instruction) == Intrinsic::Service &&
         static_cast<Service>(constantOperand(instruction, 0)) == Service::Nanoseconds;
}

bool mayAlias(unsigned first, unsigned second) {
  return first == second || first == kGenericSpace || second == kGenericSpace;
}

/// Follows what a loop reads from other threads, through values, branches and memory, to its exits.
class ExitDependence {
 public:
  ExitDependence(const llvm::Loop& loop, const llvm::DominatorTree& dominators)
      : loop_(loop), dominators_(dominators), instructions_(instructionsOf(loop)) {}

  bool exists() {
    taintIf(observesOtherThreads);
    taintIf(readsClock);
    for (size_t i = 0; i < tainted_.size(); ++i) {
      Instruction* instruction = tainted_[i];
      if (instruction->isTerminator()) {
        if (loop_.isLoopExiting(instruction->getParent())) {
          return true;
        }
        taintConditionalCode();
      } else if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(instruction)) {
        taintLoads(store->getPointerAddressSpace());
      }
      for (llvm::User* user : instruction->users()) {
        if (loop_.contains(llvm::cast<Instruction>(user))) {
          tainted_.insert(llvm::cast<Instruction>(user));
        }
      }
    }
    return false;
  }

 private:
  void taintIf(llvm::function_ref<bool(const Instruction&)> condition) {
    tainted_.insert_range(llvm::make_filter_range(
        instructions_, [&](const Instruction* instruction) { return condition(*instruction); }));
  }

  void taintConditionalCode() {
    if (std::exchange(branchTainted_, true)) {
      return;
    }
    taintIf([&](const Instruction& instruction) {
      const llvm::BasicBlock* block = instruction.getParent();
      return !dominators_.dominates(block, loop_.getLoopLatch()) ||
             (llvm::isa<llvm::PHINode>(instruction) && block != loop_.getHeader());
    });
  }

  void taintLoads(unsigned space) {
    if (!storedSpaces_.insert(space)) {
      return;
    }
    taintIf([&](const Instruction& instruction) {
      const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
      return load != nullptr && mayAlias(space, load->getPointerAddressSpace());
    });
  }

  const llvm::Loop& loop_;
  const llvm::DominatorTree& dominators_;
  llvm::SmallVector<Instruction*> instructions_;
  llvm::SetVector<Instruction*> tainted_;
  llvm::SmallSetVector<unsigned, 4> storedSpaces_;
  bool branchTainted_ = false;
};

/// Whether the value is computed from one that the loop carries round. A value that only memory
/// carries counts as unchanging, which errs towards finding a spin.
bool advances(const llvm::Value* value, const llvm::Loop& loop) {
  llvm::SetVector<const llvm::Value*> sources;
  sources.insert(value);
  for (size_t i = 0; i < sources.size(); ++i) {
    const auto* source = llvm::dyn_cast<Instruction>(sources[i]);
    if (source == nullptr || !loop.contains(source)) {
      continue;
    }
    if (observesOtherThreads(*source) ||
        (llvm::isa<llvm::PHINode>(source) && source->getParent() == loop.getHeader())) {
      return true;
    }
    sources.insert_range(source->operand_values());
  }
  return false;
}

/// Whether repeating the access, with no other thread running, can give the same result for ever.
bool mayRepeat(const Instruction& access) {
  const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&access);
  if (update == nullptr) {
    return true;
  }
  switch (update->getOperation()) {
    case llvm::AtomicRMWInst::Add:
    case llvm::AtomicRMWInst::Sub:
    case llvm::AtomicRMWInst::FAdd:
      return llvm::PatternMatch::match(update->getValOperand(), llvm::PatternMatch::m_Zero());
    case llvm::AtomicRMWInst::UIncWrap:
    case llvm::AtomicRMWInst::UDecWrap:
      return false;
    default:
      return true;
  }
}

}  // namespace

bool polls(const llvm::Loop& loop, const llvm::DominatorTree& dominators) {
  const bool sleeps = llvm::any_of(instructionsOf(loop), [](const Instruction* instruction) {
    return intrinsicOf(*instruction) == Intrinsic::Sleep;
  });
  return sleeps || ExitDependence(loop, dominators).exists();
}

bool spins(const llvm::Loop& loop, const llvm::DominatorTree& dominators) {
  bool rereads = false;
  for (const Instruction* instruction : instructionsOf(loop)) {
    const auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(instruction);
    if (swap != nullptr && advances(swap->getCompareOperand(), loop) &&
        dominators.dominates(swap->getParent(), loop.getLoopLatch())) {
      return false;
    }
    rereads |= observesOtherThreads(*instruction) && mayRepeat(*instruction) &&
               !advances(instruction->getOperand(0), loop);
  }
  return rereads && polls(loop, dominators);
}

void insertYields(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (polls(*loop, dominators)) {
      llvm::IRBuilder<> builder(loop->getLoopLatch()->getTerminator());
      callIntrinsic(builder, Intrinsic::Yield);
    }
  }
}

bool suspends(const llvm::Instruction& instruction) {
  const auto intrinsic = intrinsicOf(instruction);
  return intrinsic && (isBarrier(*intrinsic) || intrinsic == Intrinsic::Yield);
}

}  // namespace anywarp::compiler
