#include "compiler/check/insert_checks.h"

#include <llvm/ADT/DepthFirstIterator.h>

#include "compiler/check/origins.h"
#include "compiler/check/sites.h"
#include "protocol/cpu_abi.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

bool isCheckedAccess(const Instruction& instruction) {
  return llvm::isa<llvm::LoadInst, llvm::StoreInst, llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(
      instruction);
}

/// What an access writes, or null if that depends on what it reads.
Value* storedBy(Instruction& access) {
  auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&access);
  if (update != nullptr && update->getOperation() == llvm::AtomicRMWInst::Xchg) {
    return update->getValOperand();
  }
  return llvm::isa<llvm::StoreInst>(access) ? access.getOperand(0) : nullptr;
}

bool releases(const Instruction& access) {
  if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&access)) {
    return llvm::isReleaseOrStronger(update->getOrdering());
  }
  if (const auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&access)) {
    return llvm::isReleaseOrStronger(swap->getSuccessOrdering());
  }
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(&access);
  return store != nullptr && llvm::isReleaseOrStronger(store->getOrdering());
}

/// The values from which the conditions of branches are computed, without a way through memory.
llvm::SetVector<const Value*> findDeciders(const llvm::Function& function) {
  llvm::SetVector<const Value*> deciders;
  for (const llvm::BasicBlock& block : function) {
    if (const Instruction* end = block.getTerminator(); end->getNumSuccessors() > 1) {
      deciders.insert(end->getOperand(0));
    }
  }
  for (size_t next = 0; next < deciders.size(); ++next) {
    if (const auto* instruction = llvm::dyn_cast<Instruction>(deciders[next]);
        instruction != nullptr && !isCheckedAccess(*instruction)) {
      deciders.insert_range(instruction->operand_values());
    }
  }
  return deciders;
}

class CheckInserter {
 public:
  CheckInserter(llvm::Function& function, CheckTable& table)
      : function_(function),
        table_(table),
        ir_(function.getContext()),
        deciders_(findDeciders(function)) {}

  void run() {
    llvm::SmallVector<Instruction*> inOrder;
    llvm::SmallVector<Instruction*> reads;
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function_)) {
      llvm::append_range(inOrder, llvm::make_pointer_range(*block));
    }
    for (Instruction* instruction : inOrder) {
      if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(instruction);
          load != nullptr && load->getPointerAddressSpace() != kConstantSpace) {
        reads.push_back(instruction);
      }
      if (const auto intrinsic = intrinsicOf(*instruction); intrinsic && isBarrier(*intrinsic)) {
        numberBarrier(*instruction);
      }
    }
    Origins origins(reads);
    for (Instruction* instruction : inOrder) {
      ir_.SetInsertPoint(instruction);
      if (isCheckedAccess(*instruction)) {
        checkAccess(*instruction, origins);
      } else {
        checkSynchronization(*instruction);
        origins.propagate(*instruction);
      }
    }
    origins.finish();
    for (Instruction* instruction : inOrder) {
      checkDecision(*instruction, origins);
    }
  }

 private:
  /// Gives it a bit, which the blocks that lie behind it get too.
  void numberBarrier(Instruction& barrier) {
    constexpr size_t kBits = 64;
    if (barrierBits_.size() == kBits) {
      return;
    }
    const uint64_t bit = uint64_t{1} << barrierBits_.size();
    barrierBits_[&barrier] = bit;
    const llvm::DenseSet<llvm::BasicBlock*> before(llvm::from_range,
                                                   llvm::inverse_depth_first(barrier.getParent()));
    for (llvm::BasicBlock* block : llvm::depth_first(barrier.getParent())) {
      behind_[block] |= before.contains(block) ? 0 : bit;
    }
  }

  CheckSite describe(Instruction& access, const Value& pointer) const {
    const bool loads = llvm::isa<llvm::LoadInst>(access);
    const Value* moved = loads ? &access : access.getOperand(access.getOperand(0) == &pointer);
    const CheckKind writing = storedBy(access) != nullptr ? CheckKind::Store : CheckKind::Update;
    const uint32_t bytes = function_.getDataLayout().getTypeStoreSize(moved->getType());
    const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&access);
    CheckSite site{
        .kind = loads ? CheckKind::Load : writing,
        .bytes = bytes,
        .vectorBytes = bytes,
        .shared = pointer.getType()->getPointerAddressSpace() == kSharedSpace,
        .atomic = access.isAtomic(),
        .volatileData = access.hasMetadata(kVolatileMetadata) && !deciders_.contains(&access),
        .releases = releases(access),
        .clearsBits = update != nullptr && update->getOperation() == llvm::AtomicRMWInst::And,
        .barriers = behind_.lookup(access.getParent())};
    if (const llvm::MDNode* element = access.getMetadata(kElementMetadata)) {
      const auto number = [&](unsigned index) {
        return llvm::mdconst::extract<llvm::ConstantInt>(element->getOperand(index))
            ->getZExtValue();
      };
      site.vectorBytes = number(0);
      site.vectorOffset = number(1);
    }
    return site;
  }

  void checkAccess(Instruction& access, Origins& origins) {
    llvm::Use& pointer = access.getOperandUse(llvm::isa<llvm::StoreInst>(access) ? 1 : 0);
    const CheckSite site = describe(access, *pointer);
    const bool loads = site.kind == CheckKind::Load;
    Value* address = ir_.CreateAddrSpaceCast(pointer, ir_.getPtrTy());
    Value* operand = site.kind == CheckKind::Update ? access.getOperand(1) : storedBy(access);
    Value* answer = callCheck(
        ir_, table_, site, {address, origins.of(pointer), storedBy(access), origins.of(operand)});
    if (loads && pointer->getType()->getPointerAddressSpace() != kConstantSpace) {
      origins.set(access, ir_.CreateTrunc(answer, ir_.getInt32Ty()));
    }
    // Nothing writes where refused loads go, so they give zeros.
    const uint32_t offset = -(loads ? cpu::kSharedPadding / 2 : cpu::kSharedPadding / 4);
    Value* padding = ir_.CreateIntToPtr(ir_.getInt32(offset), ir_.getPtrTy(kSharedSpace));
    pointer.set(ir_.CreateSelect(ir_.CreateICmpEQ(answer, ir_.getInt64(kAccessRefused)),
                                 ir_.CreateAddrSpaceCast(padding, ir_.getPtrTy()), address));
  }

  void checkSynchronization(Instruction& instruction) {
    const std::optional<Intrinsic> intrinsic = intrinsicOf(instruction);
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (llvm::isa<llvm::FenceInst>(instruction)) {
      callCheck(ir_, table_, {.kind = CheckKind::Fence});
    } else if (instruction.isTerminator()) {
      // One without a line was made by a pass, and may lie on the way to a plain return.
      if (const uint64_t barriers = behind_.lookup(instruction.getParent());
          barriers != 0 && instruction.getNumSuccessors() > 1 && instruction.getDebugLoc()) {
        callCheck(ir_, table_, {.kind = CheckKind::Branch, .barriers = barriers});
      }
    } else if (intrinsic && isBarrier(*intrinsic)) {
      const bool forAll = match(call->getOperand(1), llvm::PatternMatch::m_Zero());
      callCheck(ir_, table_,
                {.kind = CheckKind::Barrier,
                 .barriers = forAll ? barrierBits_.lookup(call) : 0,
                 .wholeBlock = forAll && constantOperand(*call, 2) != 0});
    } else if (intrinsic && takesMembers(*intrinsic)) {
      callCheck(ir_, table_, {.kind = CheckKind::WarpOperation});
    } else if (call != nullptr && call->getDebugLoc() && !call->doesNotAccessMemory() &&
               (!intrinsic || intrinsic == Intrinsic::Service || intrinsic == Intrinsic::Trap)) {
      callCheck(ir_, table_, {.kind = CheckKind::Call});
    }
  }

  void checkDecision(Instruction& instruction, const Origins& origins) {
    if (!llvm::isa<llvm::BranchInst, llvm::SwitchInst>(instruction)) {
      return;
    }
    if (Value* origin = origins.of(instruction.getOperand(0))) {
      ir_.SetInsertPoint(&instruction);
      ir_.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(ir_.CreateIsNotNull(origin), &instruction,
                                                         /*Unreachable=*/false));
      callCheck(ir_, table_, {.kind = CheckKind::Decision}, origin);
    }
  }

  llvm::Function& function_;
  CheckTable& table_;
  llvm::IRBuilder<> ir_;
  llvm::SetVector<const Value*> deciders_;
  llvm::DenseMap<const Instruction*, uint64_t> barrierBits_;
  llvm::DenseMap<const llvm::BasicBlock*, uint64_t> behind_;
};

}  // namespace

void insertChecks(llvm::Function& function, CheckTable& table) {
  CheckInserter(function, table).run();
}

}  // namespace anywarp::compiler
