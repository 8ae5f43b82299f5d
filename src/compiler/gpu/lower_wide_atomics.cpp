#include "compiler/gpu/lower_wide_atomics.h"

#include "compiler/ir/llvm_passes.h"

namespace anywarp::compiler {
namespace {

/// The lock's word is odd while a thread writes, and has grown once it has written.
class LockedPair {
 public:
  LockedPair(llvm::IRBuilderBase& ir, llvm::Instruction& access)
      : ir_(ir),
        address_(addressOf(ir, pointerUse(access))),
        space_(accessedSpace(access)),
        lock_(launchWord(ir, offsetof(gpu::LaunchHeader, counters), 64) +
              offsetof(gpu::Counters, locks) +
              ((address_.resized(64) >> 4) & (gpu::kSequenceLocks - 1)) * sizeof(uint32_t)) {}

  Expr read() const {
    Exprs halves;
    repeat(word(0), [&](Expr unused) {
      const Expr before = loadOrdered(lock_, kBufferSpace, 32, llvm::AtomicOrdering::Acquire);
      halves = loadHalves();
      ir_.CreateFence(llvm::AtomicOrdering::Acquire);
      const Expr after = loadOrdered(lock_, kBufferSpace, 32, llvm::AtomicOrdering::Monotonic);
      return Step{unused, ((before & 1) != 0) | (before != after)};
    });
    return join(halves);
  }

  /// Gives the old value. The lock is released inside the loop: lanes that had left it would wait
  /// for those that are still trying.
  Expr change(llvm::function_ref<Expr(Expr)> compute) const {
    const Expr none = integer(ir_, 64, 0);
    Exprs old{none, none};
    repeat(word(0), [&](Expr unused) {
      const Expr taken = (update(llvm::AtomicRMWInst::Or, lock_, kBufferSpace, word(1)) & 1) == 0;
      const auto enter = [&] {
        ir_.CreateFence(llvm::AtomicOrdering::AcquireRelease);
        return loadHalf(0);
      };
      old[0] = choose(taken, enter, [&] { return none; });
      const auto finish = [&] {
        const Expr high = loadHalf(1);
        storeHalves(compute(join({old[0], high})));
        ir_.CreateFence(llvm::AtomicOrdering::Release);
        update(llvm::AtomicRMWInst::Add, lock_, kBufferSpace, word(1));
        return high;
      };
      old[1] = choose(taken, finish, [&] { return none; });
      return Step{unused, ~taken};
    });
    return join(old);
  }

 private:
  Expr word(uint32_t value) const { return integer(ir_, 32, value); }

  static Expr loadOrdered(Expr address, unsigned space, unsigned width,
                          llvm::AtomicOrdering ordering) {
    const Expr value = load(address, space, width);
    llvm::cast<llvm::LoadInst>(value.get())->setAtomic(ordering);
    return value;
  }

  Expr loadHalf(unsigned index) const {
    return loadOrdered(address_ + 8 * index, space_, 64, llvm::AtomicOrdering::Monotonic);
  }

  Exprs loadHalves() const { return {loadHalf(0), loadHalf(1)}; }

  void storeHalves(Expr value) const {
    for (const auto [index, half] : llvm::enumerate(split(value, 64))) {
      ir_.CreateAlignedStore(half.get(), pointerTo(address_ + 8 * index, space_), llvm::Align(8))
          ->setAtomic(llvm::AtomicOrdering::Monotonic);
    }
  }

  llvm::IRBuilderBase& ir_;
  Expr address_;
  unsigned space_;
  Expr lock_;
};

std::optional<Expr> lockWideAccess(llvm::IRBuilderBase& ir, llvm::Instruction& access) {
  if (!isAccess(access) || !accessedType(access)->isIntegerTy(128)) {
    return std::nullopt;
  }
  const LockedPair pair(ir, access);
  const auto operand = [&](unsigned index) { return Expr(ir, access.getOperand(index)); };
  if (llvm::isa<llvm::LoadInst>(access)) {
    return pair.read();
  }
  if (!llvm::isa<llvm::AtomicCmpXchgInst>(access)) {  // a store or an exchange
    return pair.change([&](Expr) { return operand(llvm::isa<llvm::StoreInst>(access) ? 0 : 1); });
  }
  const Exprs expected = split(operand(1), 64);
  const auto matches = [&](Expr value) {
    const Exprs halves = split(value, 64);
    return (halves[0] == expected[0]) & (halves[1] == expected[1]);
  };
  const Expr old = pair.change([&](Expr value) {
    const Exprs kept = split(value, 64);
    const Exprs desired = split(operand(2), 64);
    const Expr swaps = matches(value);
    return join({select(swaps, desired[0], kept[0]), select(swaps, desired[1], kept[1])});
  });
  return pairOf(access.getType(), old, matches(old));
}

std::optional<Expr> splitWidePhi(llvm::IRBuilderBase& ir, llvm::PHINode& phi) {
  std::array<llvm::PHINode*, 2> halves{};
  for (llvm::PHINode*& half : halves) {
    half = ir.CreatePHI(ir.getInt64Ty(), phi.getNumIncomingValues());
  }
  llvm::SmallDenseMap<llvm::BasicBlock*, Exprs> incoming;  // a block may come more than once
  for (const auto [value, block] : llvm::zip(phi.incoming_values(), phi.blocks())) {
    ir.SetInsertPoint(block->getTerminator());
    const Exprs& parts = incoming.try_emplace(block, split({ir, value}, 64)).first->second;
    halves[0]->addIncoming(parts[0].get(), block);
    halves[1]->addIncoming(parts[1].get(), block);
  }
  ir.SetInsertPoint(phi.getParent()->getFirstInsertionPt());
  return join({Expr(ir, halves[0]), Expr(ir, halves[1])});
}

/// A loop that polls carries such a value from round to round, and compares it.
std::optional<Expr> splitWideValue(llvm::IRBuilderBase& ir, llvm::Instruction& instruction) {
  if (!llvm::isa<llvm::PHINode, llvm::SelectInst, llvm::ICmpInst>(instruction) ||
      !instruction.getOperand(instruction.getNumOperands() - 1)->getType()->isIntegerTy(128)) {
    return std::nullopt;
  }
  if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
    return splitWidePhi(ir, *phi);
  }
  const Exprs in = operandsOf(ir, instruction);
  const Exprs a = split(in[in.size() - 2], 64);
  const Exprs b = split(in.back(), 64);
  const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction);
  if (comparison == nullptr) {
    return join({select(in[0], a[0], b[0]), select(in[0], a[1], b[1])});
  }
  const Expr equal = (a[0] == b[0]) & (a[1] == b[1]);
  if (!comparison->isEquality()) {
    return std::nullopt;
  }
  return comparison->getPredicate() == llvm::CmpInst::ICMP_EQ ? equal : ~equal;
}

}  // namespace

void lowerWideAtomics(llvm::Function& kernel) {
  if (rewrite(kernel, lockWideAccess)) {
    // A target need not have such integers either. They are only joined and split again.
    rewrite(kernel, splitWideValue);
    runLlvmPasses(kernel, "instsimplify,instcombine<no-verify-fixpoint>");
  }
}

}  // namespace anywarp::compiler
