#include "compiler/amdgpu/accesses.h"

#include "compiler/amdgpu/waves.h"
#include "compiler/gpu/generic_access.h"
#include "compiler/gpu/provenance.h"

namespace anywarp::compiler::amdgpu {
namespace {

using gpu::LaunchHeader;
using llvm::Instruction;

void mark(Instruction& access, llvm::StringRef kind) {
  access.setMetadata(kind, llvm::MDNode::get(access.getContext(), {}));
}

/// PCIe has only these, and compare-and-swap.
bool worksAcrossBus(const Instruction& access) {
  const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&access);
  return update == nullptr || update->getOperation() == llvm::AtomicRMWInst::Add ||
         update->getOperation() == llvm::AtomicRMWInst::Xchg;
}

Expr valueOf(llvm::IRBuilderBase& ir, Instruction& access) {
  return access.getType()->isVoidTy() ? Expr() : Expr(ir, &access);
}

class AccessPlacer {
 public:
  AccessPlacer(llvm::Function& function, const MemoryPlan& plan)
      : function_(function), plan_(plan), provenance_(function), ir_(function.getContext()) {}

  void run() {
    if (!plan_.use.hasCalls && plan_.use.localBytes != 0) {
      onlyFrame_ = newFrame(plan_.use.localBytes);
    }
    rewrite(function_, [&](auto& /*ir*/, Instruction& instruction) -> std::optional<Expr> {
      ir_.SetInsertPoint(&instruction);
      if (intrinsicOf(instruction) == Intrinsic::LocalBase) {
        llvm::Value* frame = newFrame(constantOperand(instruction, 0));
        return Expr(ir_, ir_.CreatePtrToInt(frame, ir_.getInt64Ty())) + kFirstLocalAddress;
      }
      return isAccess(instruction) ? std::optional(place(instruction)) : std::nullopt;
    });
  }

 private:
  llvm::AllocaInst* newFrame(uint32_t bytes) {
    llvm::IRBuilder<> entry(&function_.getEntryBlock().front());
    llvm::AllocaInst* frame =
        entry.CreateAlloca(llvm::ArrayType::get(entry.getInt32Ty(), llvm::divideCeil(bytes, 4)));
    frame->setAlignment(kFrameAlignment);
    return frame;
  }

  Expr place(Instruction& access) {
    const unsigned space = accessedSpace(access);
    const Expr address = addressOf(ir_, pointerUse(access));
    const unsigned sources = provenance_.of(pointerUse(access));
    const auto emitCopy = [&](Expr at, unsigned in) {
      if (in == kGlobalSpace) {
        return accessGlobal(access, at, sources);
      }
      return valueOf(ir_, copy(access, in == kSharedSpace ? sharedPointer(at) : localPointer(at)));
    };
    if (space == kScratchArray) {
      return valueOf(ir_, copy(access, ldsPointer(scratchStart() + (address << 2))));
    }
    if (space == kSharedSpace || space == kLocalSpace) {
      return emitCopy(address, space);
    }
    return accessBySpace(access, address, sources, plan_.use, emitCopy);
  }

  Instruction& copy(const Instruction& access, llvm::Value* pointer) {
    Instruction* copy = ir_.Insert(access.clone());
    pointerUse(*copy).set(pointer);
    return *copy;
  }

  Expr accessGlobal(Instruction& access, Expr address, unsigned sources) {
    const bool isConstant = accessedSpace(access) == kConstantSpace;
    llvm::Value* pointer = globalPointer(address, isConstant ? kConstantSpace : kGlobalSpace);
    const auto anywhere = [&] { return valueOf(ir_, copy(access, pointer)); };
    if (worksAcrossBus(access) || accessedSpace(access) == kBufferSpace) {
      return anywhere();
    }
    const uint32_t wanted =
        sources == Provenance::kPlain ? gpu::kParametersAreLocal : gpu::kAllIsLocal;
    const Expr isLocal = (launchWord(ir_, offsetof(LaunchHeader, locality)) & wanted) != 0;
    const auto onCard = [&] {
      Instruction& update = copy(access, pointer);
      // ISA 9.7.13.5: a sum of floats in global memory flushes subnormals.
      for (const char* promise : {"amdgpu.no.remote.memory", "amdgpu.no.fine.grained.memory",
                                  "amdgpu.ignore.denormal.mode"}) {
        mark(update, promise);
      }
      return valueOf(ir_, update);
    };
    return choose(isLocal, onCard, anywhere);
  }

  /// LLVM merges the accesses that are at constant distances from one pointer.
  llvm::Value* globalPointer(Expr address, unsigned space) {
    const auto [base, offset] = splitOffset(address.get());
    return ir_.CreatePtrAdd(pointerTo(address.with(base), space), ir_.getInt64(offset));
  }

  llvm::Value* offsetFrom(llvm::Value* start, Expr address, uint32_t origin = 0) {
    const auto [base, offset] = splitOffset(address.get());
    const Expr variable = address.with(base).resized(32);
    const Expr constant = variable.like(static_cast<uint32_t>(offset - origin));
    if (variable.constant()) {
      return ir_.CreatePtrAdd(start, (variable + constant).get());
    }
    return ir_.CreatePtrAdd(ir_.CreatePtrAdd(start, variable.get()), constant.get());
  }

  llvm::Value* ldsPointer(Expr address) {
    return offsetFrom(llvm::Constant::getNullValue(ir_.getPtrTy(kSharedSpace)), address);
  }

  llvm::Value* localPointer(Expr address) {
    llvm::Value* none = llvm::Constant::getNullValue(ir_.getPtrTy(kLocalSpace));
    return offsetFrom(onlyFrame_ != nullptr ? onlyFrame_ : none, address, kFirstLocalAddress);
  }

  llvm::Value* sharedPointer(Expr address) {
    if (!plan_.spillsShared) {
      return ldsPointer(address);
    }
    // A part of a grid has whole rows if it has several, and likewise slices.
    Expr slot = workgroupIndex(ir_, 2);
    for (const uint32_t axis : {1, 0}) {
      slot = slot * gridSize(ir_, axis) + workgroupIndex(ir_, axis);
    }
    const Expr start =
        launchWord(ir_, offsetof(LaunchHeader, spill), 64) +
        slot.resized(64) * launchWord(ir_, offsetof(LaunchHeader, spillBytes)).resized(64);
    const auto [base, offset] = splitOffset(address.get());
    return globalPointer(start + address.with(base).resized(64, true) + offset, kGlobalSpace);
  }

  Expr scratchStart() {
    if (plan_.spillsShared) {
      return integer(ir_, 32, 0);
    }
    const Expr dynamicBytes = launchWord(ir_, offsetof(LaunchHeader, dynamicSharedBytes));
    return (dynamicBytes + (plan_.staticSharedBytes + 15)) & ~15U;
  }

  llvm::Function& function_;
  const MemoryPlan& plan_;
  Provenance provenance_;
  llvm::IRBuilder<> ir_;
  llvm::Value* onlyFrame_ = nullptr;
};

}  // namespace

void alignVectorElements(llvm::Function& function) {
  for (Instruction& access : llvm::instructions(function)) {
    const llvm::MDNode* element = access.getMetadata(kElementMetadata);
    if (element == nullptr) {
      continue;
    }
    const auto number = [&](unsigned index) {
      return llvm::mdconst::extract<llvm::ConstantInt>(element->getOperand(index))->getZExtValue();
    };
    llvm::setLoadStoreAlignment(&access, llvm::Align(llvm::MinAlign(number(0), number(1))));
  }
}

void placeAccesses(llvm::Function& function, const MemoryPlan& plan) {
  AccessPlacer(function, plan).run();
}

void scopeAtomics(llvm::Function& function, bool ordersForSystem) {
  llvm::LLVMContext& context = function.getContext();
  const llvm::SyncScope::ID workgroup = context.getOrInsertSyncScopeID("workgroup");
  const llvm::SyncScope::ID agent = context.getOrInsertSyncScopeID("agent");
  for (Instruction& instruction : llvm::instructions(function)) {
    const std::optional<llvm::SyncScope::ID> scope = llvm::getAtomicSyncScopeID(&instruction);
    const bool isOwn = isAccess(instruction) && accessedSpace(instruction) == kBufferSpace;
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
    const bool isRelaxedMove =
        (load != nullptr && load->getOrdering() == llvm::AtomicOrdering::Monotonic) ||
        (store != nullptr && store->getOrdering() == llvm::AtomicOrdering::Monotonic);
    if (scope == llvm::SyncScope::SingleThread) {
      llvm::setAtomicSyncScopeID(&instruction, workgroup);
    } else if (scope == llvm::SyncScope::System && !ordersForSystem && !isOwn && !isRelaxedMove) {
      llvm::setAtomicSyncScopeID(&instruction, agent);
    }
  }
}

}  // namespace anywarp::compiler::amdgpu
