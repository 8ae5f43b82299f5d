#include "compiler/gpu/lock_long_atomics.h"

#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace anywarp::compiler {
namespace {

/// Replaces the accessed bits by `compute` of them, and gives the old ones. The lock is released
/// inside the loop: lanes that had left it would wait for those that are still trying.
Expr changeUnderLock(llvm::Instruction& access, Expr number,
                     llvm::function_ref<Expr(Expr)> compute) {
  llvm::IRBuilderBase& ir = number.builder();
  const Expr lock = launchWord(ir, offsetof(gpu::LaunchHeader, counters), 64) +
                    offsetof(gpu::Counters, longLocks) +
                    (number & (gpu::kSequenceLocks - 1)).resized(64) * sizeof(uint32_t);
  const auto exchange = [&](uint32_t state) {
    return update(llvm::AtomicRMWInst::Xchg, lock, kBufferSpace, integer(ir, 32, state));
  };
  const auto change = [&] {
    llvm::Value* pointer = pointerUse(access);
    ir.CreateFence(llvm::AtomicOrdering::AcquireRelease);
    llvm::LoadInst* old = ir.CreateAlignedLoad(ir.getInt64Ty(), pointer, llvm::Align(8));
    old->setAtomic(llvm::AtomicOrdering::Monotonic);
    ir.CreateAlignedStore(compute({ir, old}).bits().get(), pointer, llvm::Align(8))
        ->setAtomic(llvm::AtomicOrdering::Monotonic);
    ir.CreateFence(llvm::AtomicOrdering::AcquireRelease);
    exchange(0);
    return Expr(ir, old);
  };
  return repeat(integer(ir, 64, 0), [&](Expr nothing) {
    const Expr taken = exchange(1) == 0;
    return Step{choose(taken, change, [&] { return nothing; }), ~taken};
  });
}

Expr lockAccess(llvm::Instruction& access, Expr lockNumber) {
  llvm::IRBuilderBase& ir = lockNumber.builder();
  const Exprs in = operandsOf(ir, access);
  if (llvm::isa<llvm::StoreInst>(access)) {
    return changeUnderLock(access, lockNumber, [&](Expr) { return in[0]; });
  }
  if (const auto* change = llvm::dyn_cast<llvm::AtomicRMWInst>(&access)) {
    const auto typed = [&](Expr bits) { return ir.CreateBitCast(bits.get(), in[1].type()); };
    return {ir, typed(changeUnderLock(access, lockNumber, [&](Expr old) {
              return old.with(
                  llvm::buildAtomicRMWValue(change->getOperation(), ir, typed(old), in[1].get()));
            }))};
  }
  const Expr old = changeUnderLock(access, lockNumber,
                                   [&](Expr bits) { return select(bits == in[1], in[2], bits); });
  return pairOf(access.getType(), old, old == in[1]);
}

}  // namespace

void lockLongAtomics(llvm::Function& kernel, unsigned space,
                     llvm::function_ref<Expr(llvm::IRBuilderBase&)> blockNumber) {
  const auto writes = [&](const llvm::Instruction& access) {
    return isAccess(access) && access.isAtomic() && !llvm::isa<llvm::LoadInst>(access) &&
           accessedSpace(access) == space && accessedType(access)->getScalarSizeInBits() == 64;
  };
  if (llvm::none_of(llvm::instructions(kernel), [&](const llvm::Instruction& access) {
        return writes(access) && !llvm::isa<llvm::StoreInst>(access);
      })) {
    return;
  }
  rewrite(kernel, [&](llvm::IRBuilderBase& ir, llvm::Instruction& access) -> std::optional<Expr> {
    if (!writes(access)) {
      return std::nullopt;
    }
    const Expr number = addressOf(ir, pointerUse(access)).resized(32) >> 3;
    return lockAccess(access, space == kSharedSpace ? number + blockNumber(ir) * 37 : number);
  });
}

}  // namespace anywarp::compiler
