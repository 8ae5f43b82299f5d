#include "compiler/passes/polling.h"

#include "compiler/passes/block_order.h"
#include "compiler/passes/synchronization.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;

/// A compare-and-swap that yields comes back with a stale value, so it tries so often first.
constexpr uint32_t kRetriesInATurn = 16;

auto instructionsOf(const llvm::Loop& loop) {
  llvm::SmallVector<Instruction*> instructions;
  for (llvm::BasicBlock* block : loop.blocks()) {
    llvm::append_range(instructions, llvm::make_pointer_range(*block));
  }
  return instructions;
}

/// Any other function with an atomic access has been inlined.
bool callsRecursiveObserver(const Instruction& instruction) {
  const llvm::Function* callee = calledDefinition(instruction);
  return callee != nullptr && !callee->getName().starts_with(kOperationPrefix) &&
         llvm::any_of(*callee->getParent(), [](const llvm::Function& function) {
           return !function.hasExternalLinkage() &&
                  llvm::any_of(llvm::instructions(function), std::mem_fn(&Instruction::isAtomic));
         });
}

bool observesOtherThreads(const Instruction& instruction) {
  return instruction.isAtomic() ? !instruction.use_empty() : callsRecursiveObserver(instruction);
}

/// Warps that wait for a time to pass should wait side by side.
bool readsClock(const Instruction& instruction) {
  return intrinsicOf(instruction) == Intrinsic::Service &&
         static_cast<Service>(constantOperand(instruction, 0)) == Service::Nanoseconds;
}

/// Follows what a loop reads from other threads, through values, branches and memory, to its exits.
class ExitDependence {
 public:
  ExitDependence(const llvm::Loop& loop, const llvm::DominatorTree& dominators)
      : loop_(loop), dominators_(dominators), instructions_(instructionsOf(loop)) {}

  bool existsOn(InstructionTest isSource) {
    taintIf(isSource);
    for (size_t i = 0; i < tainted_.size(); ++i) {
      Instruction* instruction = tainted_[i];
      if (instruction->isTerminator()) {
        if (loop_.isLoopExiting(instruction->getParent())) {
          return true;
        }
        taintConditionalCode();
      } else if (const auto space = writtenSpace(*instruction)) {
        taintLoads(*space);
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
  void taintIf(InstructionTest condition) {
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

/// Whether a counter ends the loop, though no other thread writes.
bool isCounted(const llvm::Loop& loop, const llvm::DominatorTree& dominators) {
  const auto isCounter = [&](const llvm::Value* value) {
    return llvm::any_of(loop.getHeader()->phis(), [&](const llvm::PHINode& phi) {
      llvm::BinaryOperator* next = nullptr;
      llvm::Value* start = nullptr;
      llvm::Value* step = nullptr;
      return llvm::matchSimpleRecurrence(&phi, next, start, step) &&
             next->getOpcode() == Instruction::Add && loop.isLoopInvariant(step) &&
             (value == &phi || value == next);
    });
  };
  return llvm::any_of(loop.blocks(), [&](const llvm::BasicBlock* block) {
    if (!loop.isLoopExiting(block) || !dominators.dominates(block, loop.getLoopLatch())) {
      return false;
    }
    const auto* test = llvm::dyn_cast<llvm::ICmpInst>(block->getTerminator()->getOperand(0));
    return test != nullptr && llvm::any_of(std::array{0, 1}, [&](int side) {
             return isCounter(test->getOperand(side)) &&
                    !advances(test->getOperand(1 - side), loop);
           });
  });
}

/// The values that the loop carries round, and that its branches or atomic accesses depend on.
llvm::SmallVector<llvm::Value*> steeringPhis(const llvm::Loop& loop) {
  llvm::SetVector<Instruction*> sources;
  sources.insert_range(llvm::make_filter_range(instructionsOf(loop), [](const Instruction* each) {
    return each->isTerminator() || each->isAtomic();
  }));
  llvm::SmallVector<llvm::Value*> phis;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (llvm::isa<llvm::PHINode>(sources[i]) && sources[i]->getParent() == loop.getHeader()) {
      phis.push_back(sources[i]);
    }
    for (llvm::Value* operand : sources[i]->operand_values()) {
      if (!loop.isLoopInvariant(operand)) {
        sources.insert(llvm::cast<Instruction>(operand));
      }
    }
  }
  return phis;
}

const llvm::Value* withoutBitCasts(const llvm::Value* value) {
  const auto* cast = llvm::dyn_cast<llvm::BitCastInst>(value);
  return cast != nullptr ? withoutBitCasts(cast->getOperand(0)) : value;
}

/// Whether the value is a field of the swap's result: 0 is what it found, and 1 its success.
bool isResultOf(const llvm::Value* value, const llvm::AtomicCmpXchgInst& swap, unsigned field) {
  const auto* part = llvm::dyn_cast<llvm::ExtractValueInst>(withoutBitCasts(value));
  return part != nullptr && part->getAggregateOperand() == &swap && part->getIndices()[0] == field;
}

/// Whether the swap expects just what was last seen at its address.
bool expectsLastSeen(const llvm::AtomicCmpXchgInst& swap, const llvm::Loop& loop) {
  const llvm::Value* expected = withoutBitCasts(swap.getCompareOperand());
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(expected)) {
    return loop.contains(load) && load->getPointerOperand() == swap.getPointerOperand();
  }
  const auto* phi = llvm::dyn_cast<llvm::PHINode>(expected);
  return phi != nullptr && phi->getParent() == loop.getHeader() &&
         isResultOf(phi->getIncomingValueForBlock(loop.getLoopLatch()), swap, 0);
}

/// What the condition is once the swap has succeeded, if that decides it.
std::optional<bool> afterSuccess(const llvm::Value* condition,
                                 const llvm::AtomicCmpXchgInst& swap) {
  if (isResultOf(condition, swap, 1)) {
    return true;
  }
  const auto* test = llvm::dyn_cast<llvm::ICmpInst>(condition);
  const bool comparesBoth =
      test != nullptr && test->isEquality() && llvm::any_of(std::array{0, 1}, [&](int side) {
        return isResultOf(test->getOperand(side), swap, 0) &&
               withoutBitCasts(test->getOperand(1 - side)) ==
                   withoutBitCasts(swap.getCompareOperand());
      });
  return comparesBoth ? std::optional(test->isTrueWhenEqual()) : std::nullopt;
}

/// The usual retry of a compare-and-swap: left alone, it succeeds in its second round, and ends.
bool isLockFreeRetry(const llvm::Loop& loop, const llvm::DominatorTree& dominators) {
  const auto endsAtSuccess = [&](const llvm::AtomicCmpXchgInst& swap) {
    return llvm::any_of(loop.blocks(), [&](const llvm::BasicBlock* block) {
      const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
      const auto taken = branch != nullptr && branch->isConditional()
                             ? afterSuccess(branch->getCondition(), swap)
                             : std::nullopt;
      return taken && !loop.contains(branch->getSuccessor(*taken ? 0 : 1)) &&
             dominators.dominates(block, loop.getLoopLatch());
    });
  };
  return llvm::any_of(instructionsOf(loop), [&](const Instruction* each) {
    const auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(each);
    return swap != nullptr && !advances(swap->getPointerOperand(), loop) &&
           expectsLastSeen(*swap, loop) && endsAtSuccess(*swap);
  });
}

bool isWeakLoad(const Instruction& instruction) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
  return load != nullptr && !load->isAtomic() &&
         isSharedAmongThreads(load->getPointerAddressSpace());
}

bool isWeakWrite(const Instruction& instruction) {
  return !instruction.isAtomic() && writesForOthers(instruction);
}

bool isFenceOrSleep(const Instruction& instruction) {
  return llvm::isa<llvm::FenceInst>(instruction) || intrinsicOf(instruction) == Intrinsic::Sleep;
}

/// These too make nvcc load a plain variable again in each round.
bool isAtomicOrWarpSync(const Instruction& instruction) {
  return instruction.isAtomic() || intrinsicOf(instruction) == Intrinsic::WarpSync;
}

/// The weak loads that would poll, if the loop's end depended on them. Many loops load their bound
/// in each round, only because a store might change it, so one that ends anyway must show more.
llvm::SmallSetVector<Instruction*, 4> possiblePolls(const llvm::Loop& loop,
                                                    const llvm::DominatorTree& dominators) {
  const auto instructions = instructionsOf(loop);
  const auto holds = [&](InstructionTest test) {
    return llvm::any_of(llvm::make_pointee_range(instructions), test);
  };
  const bool mayBeEndless = !isCounted(loop, dominators);
  const bool looksLikeAWait =
      holds(isFenceOrSleep) ||
      (mayBeEndless &&
       (holds(isAtomicOrWarpSync) || (!holds(isWeakWrite) && steeringPhis(loop).empty())));
  // Warps take turns at a barrier anyway, and so do a cluster's blocks at theirs.
  const bool takesTurns = holds(suspends);
  const auto mayPoll = [&](const Instruction* load) {
    if (load->isVolatile()) {
      return mayBeEndless || !advances(load->getOperand(0), loop);
    }
    return looksLikeAWait && !advances(load->getOperand(0), loop) &&
           (!takesTurns || llvm::getLoadStoreAddressSpace(load) != kSharedSpace);
  };
  llvm::SmallSetVector<Instruction*, 4> loads;
  for (Instruction* instruction : instructions) {
    if (isWeakLoad(*instruction) && mayPoll(instruction)) {
      loads.insert(instruction);
    }
  }
  return loads;
}

/// Thread IR's atomic loads are of integers.
void makeRelaxed(llvm::LoadInst& load) {
  llvm::IRBuilder<> ir(&load);
  const unsigned bits = load.getDataLayout().getTypeSizeInBits(load.getType());
  llvm::LoadInst* relaxed =
      ir.CreateAlignedLoad(ir.getIntNTy(bits), load.getPointerOperand(), load.getAlign());
  relaxed->setAtomic(llvm::AtomicOrdering::Monotonic, load.getPointerAddressSpace() == kSharedSpace
                                                          ? llvm::SyncScope::SingleThread
                                                          : llvm::SyncScope::System);
  relaxed->copyMetadata(load);
  load.replaceAllUsesWith(ir.CreateBitOrPointerCast(relaxed, load.getType()));
  load.eraseFromParent();
}

}  // namespace

void markPolledLoads(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  llvm::SetVector<Instruction*> polled;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    const auto loads = possiblePolls(*loop, dominators);
    const auto isAmongThem = [&](const Instruction& each) {
      return llvm::is_contained(loads, &each);
    };
    if (!loads.empty() && ExitDependence(*loop, dominators).existsOn(isAmongThem)) {
      polled.insert_range(loads);
    }
  }
  for (Instruction* load : polled) {
    makeRelaxed(*llvm::cast<llvm::LoadInst>(load));
  }
  for (Instruction& instruction : llvm::instructions(function)) {
    if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
      load->setVolatile(false);
    }
  }
}

std::optional<llvm::SmallVector<llvm::Value*>> stateOfPoll(const llvm::Loop& loop,
                                                           const llvm::DominatorTree& dominators) {
  llvm::SmallVector<llvm::Value*> state = steeringPhis(loop);
  for (Instruction* instruction : instructionsOf(loop)) {
    if (isWeakLoad(*instruction) || isWeakWrite(*instruction)) {
      return std::nullopt;
    }
    if (llvm::isa<llvm::LoadInst>(instruction) && instruction->isAtomic() &&
        dominators.dominates(instruction->getParent(), loop.getLoopLatch())) {
      state.push_back(instruction);
    }
  }
  llvm::erase_if(state, [](const llvm::Value* value) { return value->getType()->isStructTy(); });
  return state;
}

bool polls(const llvm::Loop& loop, const llvm::DominatorTree& dominators) {
  const bool sleeps = llvm::any_of(instructionsOf(loop), [](const Instruction* instruction) {
    return intrinsicOf(*instruction) == Intrinsic::Sleep;
  });
  return sleeps || ExitDependence(loop, dominators).existsOn([](const Instruction& instruction) {
    return observesOtherThreads(instruction) || readsClock(instruction);
  });
}

bool spins(const llvm::Loop& loop, const llvm::DominatorTree& dominators) {
  bool rereads = false;
  for (const Instruction* instruction : instructionsOf(loop)) {
    const auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(instruction);
    if (swap != nullptr && advances(swap->getCompareOperand(), loop) &&
        dominators.dominates(swap->getParent(), loop.getLoopLatch())) {
      return false;
    }
    rereads |= instruction->isAtomic() && observesOtherThreads(*instruction) &&
               mayRepeat(*instruction) && !advances(instruction->getOperand(0), loop);
  }
  return rereads && polls(loop, dominators);
}

bool mayWait(const llvm::Loop& loop, const llvm::DominatorTree& dominators) {
  return spins(loop, dominators) ||
         (!isCounted(loop, dominators) && !isLockFreeRetry(loop, dominators) &&
          ExitDependence(loop, dominators).existsOn(observesOtherThreads));
}

void insertYields(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (polls(*loop, dominators)) {
      llvm::IRBuilder<> builder(loop->getLoopLatch()->getTerminator());
      callIntrinsic(builder, Intrinsic::Yield,
                    builder.getInt32(spins(*loop, dominators) ? 1 : kRetriesInATurn));
    }
  }
}

bool suspends(const llvm::Instruction& instruction) {
  const auto intrinsic = intrinsicOf(instruction);
  return intrinsic && (isBarrier(*intrinsic) || intrinsic == Intrinsic::Yield);
}

}  // namespace anywarp::compiler
