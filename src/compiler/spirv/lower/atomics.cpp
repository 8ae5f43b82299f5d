#include "compiler/spirv/lower/atomics.h"

#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/gpu/lock_long_atomics.h"

namespace anywarp::compiler::spirv {
namespace {

using llvm::AtomicOrdering;
using llvm::AtomicRMWInst;

/// Replaces a value of `width` bits by `compute` of it, and gives the old one. A value narrower
/// than a word is changed through the word that holds it.
Expr retryUntilSwapped(llvm::IRBuilderBase& ir, llvm::Instruction& access, unsigned width,
                       AtomicOrdering ordering, llvm::function_ref<Expr(Expr)> compute) {
  const unsigned space = accessedSpace(access);
  const llvm::SyncScope::ID scope = *llvm::getAtomicSyncScopeID(&access);
  const unsigned whole = std::max(width, 32U);
  const Expr address = addressOf(ir, pointerUse(access));
  const Expr start = width < 32 ? address & ~uint64_t{3} : address;
  const Expr shift = width < 32 ? (address.resized(32) & 3) << 3 : integer(ir, whole, 0);
  const Expr first = load(start, space, whole);
  llvm::cast<llvm::LoadInst>(first.get())->setAtomic(AtomicOrdering::Monotonic, scope);
  const Expr last = repeat(first, [&](Expr expected) {
    const Expr kept = expected & ~(llvm::maxUIntN(width) << shift);
    const Expr desired =
        kept | (compute((expected >> shift).resized(width)).resized(whole) << shift);
    llvm::Value* outcome = ir.CreateAtomicCmpXchg(
        pointerTo(start, space), expected.get(), desired.get(), llvm::Align(whole / 8), ordering,
        llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(ordering), scope);
    const Expr found(ir, ir.CreateExtractValue(outcome, 0));
    return Step{found, found != expected};
  });
  return (last >> shift).resized(width);
}

/// It need only differ among most workgroups.
Expr workgroupNumber(llvm::IRBuilderBase& ir) {
  return builtIn(ir, spv::BuiltInWorkgroupId, 0) + builtIn(ir, spv::BuiltInWorkgroupId, 1) * 31;
}

class AtomicLowering {
 public:
  explicit AtomicLowering(const Traits& traits) : traits_(traits) {}

  std::optional<Expr> operator()(llvm::IRBuilderBase& ir, llvm::Instruction& access) const {
    if (const auto* barrier = llvm::dyn_cast<llvm::FenceInst>(&access)) {
      memoryBarrier(ir, scopeOf(access), barrier->getOrdering());
      return Expr();
    }
    if (!isAccess(access) || !access.isAtomic()) {
      return std::nullopt;
    }
    const bool shared = accessedSpace(access) == kSharedSpace;
    if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(access)) {
      makeVolatileIfNeeded(ir, access, shared);
      return std::nullopt;
    }
    const Expr operand(ir, access.getOperand(1));
    if (auto* change = llvm::dyn_cast<AtomicRMWInst>(&access)) {
      if (isNative(*change, shared)) {
        return std::nullopt;
      }
      const Expr old =
          retryUntilSwapped(ir, access, operand.width(), change->getOrdering(), [&](Expr bits) {
            llvm::Value* value = ir.CreateBitCast(bits.get(), operand.type());
            return Expr(ir,
                        llvm::buildAtomicRMWValue(change->getOperation(), ir, value, operand.get()))
                .bits();
          });
      return old.with(ir.CreateBitCast(old.get(), operand.type()));
    }
    if (operand.width() >= 32) {
      return std::nullopt;
    }
    const AtomicOrdering ordering =
        llvm::cast<llvm::AtomicCmpXchgInst>(access).getSuccessOrdering();
    const Expr old = retryUntilSwapped(ir, access, operand.width(), ordering, [&](Expr bits) {
      return select(bits == operand, Expr(ir, access.getOperand(2)), bits);
    });
    return pairOf(access.getType(), old, old == operand);
  }

 private:
  bool hasAtomics64(bool shared) const {
    return shared ? traits_.sharedAtomics64 : traits_.bufferAtomics64;
  }

  bool isNative(const AtomicRMWInst& change, bool shared) const {
    if (change.getOperation() == AtomicRMWInst::FAdd) {
      return change.getType()->isFloatTy() &&
             (shared ? traits_.sharedFloatAtomics : traits_.bufferFloatAtomics);
    }
    return change.getType()->getScalarSizeInBits() >= 32 && change.getType()->isIntegerTy() &&
           change.getOperation() <= AtomicRMWInst::UMin &&
           change.getOperation() != AtomicRMWInst::Nand;
  }

  /// An aligned load or store is indivisible anyway, so it need only be coherent and ordered.
  void makeVolatileIfNeeded(llvm::IRBuilderBase& ir, llvm::Instruction& access, bool shared) const {
    const unsigned width = llvm::getLoadStoreType(&access)->getScalarSizeInBits();
    if (width == 32 || (width == 64 && hasAtomics64(shared))) {
      return;
    }
    if (auto* read = llvm::dyn_cast<llvm::LoadInst>(&access)) {
      read->setVolatile(true);
      if (llvm::isAcquireOrStronger(read->getOrdering())) {
        ir.SetInsertPoint(read->getNextNode());
        memoryBarrier(ir, scopeOf(access), AtomicOrdering::Acquire);
      }
      return;
    }
    auto& write = llvm::cast<llvm::StoreInst>(access);
    write.setVolatile(true);
    if (llvm::isReleaseOrStronger(write.getOrdering())) {
      memoryBarrier(ir, scopeOf(access), AtomicOrdering::Release);
    }
  }

  const Traits& traits_;
};

}  // namespace

void lowerAtomics(llvm::Function& kernel, const Traits& traits) {
  if (!traits.bufferAtomics64) {
    lockLongAtomics(kernel, kBufferSpace, workgroupNumber);
  }
  if (!traits.sharedAtomics64) {
    lockLongAtomics(kernel, kSharedSpace, workgroupNumber);
  }
  rewrite(kernel, AtomicLowering(traits));
}

spv::Scope scopeOf(const llvm::Instruction& access) {
  return llvm::getAtomicSyncScopeID(&access) == llvm::SyncScope::SingleThread ? spv::ScopeWorkgroup
                                                                              : spv::ScopeDevice;
}

}  // namespace anywarp::compiler::spirv
