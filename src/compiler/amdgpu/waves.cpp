#include "compiler/amdgpu/waves.h"

namespace anywarp::compiler::amdgpu {
namespace {

using gpu::LaunchHeader;

Expr bounded(Expr call, uint32_t limit) {
  llvm::cast<llvm::CallInst>(call.get())
      ->addRangeRetAttr({llvm::APInt(32, 0), llvm::APInt(32, limit)});
  return call;
}

uint32_t warpsOf(uint32_t threads) { return llvm::divideCeil(threads, kWarpSize); }

Expr warpIndex(llvm::IRBuilderBase& ir, const Waves& waves) {
  if (waves.threads <= kWarpSize) {
    return integer(ir, 32, 0);
  }
  const Expr warp = quotient(waves.workItem(ir), waves.isSpread() ? 2 * kWarpSize : kWarpSize);
  // In a scalar register, what follows from it is scalar too.
  return waves.packing == Packing::Pairs
             ? warp
             : bounded(native(id::amdgcn_readfirstlane, {warp}), warpsOf(waves.threads));
}

bool isThreadNumber(llvm::Instruction& instruction) {
  namespace match = llvm::PatternMatch;
  llvm::Value* warp = nullptr;
  llvm::Value* lane = nullptr;
  const auto scaled = match::m_Shl(match::m_Value(warp), match::m_SpecificInt(5));
  return (match::match(&instruction, match::m_c_Or(scaled, match::m_Value(lane))) ||
          match::match(&instruction, match::m_c_Add(scaled, match::m_Value(lane)))) &&
         intrinsicOf(*warp) == Intrinsic::Warp && intrinsicOf(*lane) == Intrinsic::Lane;
}

Expr valueInLowerHalf(Expr value, const Waves& waves) {
  const Expr source = (waves.workItem(value.builder()) & (kWarpSize - 1)) << 2;
  Exprs words = split(value.bits().resized(std::max(value.width(), 32U)), 32);
  for (Expr& word : words) {
    word = native(id::amdgcn_ds_bpermute, {source, word});
  }
  const Expr bits = join(words).resized(value.width());
  return value.isFloat() ? bits.asFloat() : bits;
}

}  // namespace

Waves Waves::densest(const Target& target, uint32_t threads) {
  const bool pairs = target.waveSize > kWarpSize && threads > kWarpSize;
  return {target, threads, pairs ? Packing::Pairs : Packing::Single};
}

bool Waves::canSpread() const { return warpsOf(threads) * target.waveSize <= kMostWorkItems; }

uint32_t Waves::workItems() const {
  return isSpread() ? warpsOf(threads) * target.waveSize : threads;
}

Expr Waves::workItem(llvm::IRBuilderBase& ir) const {
  return bounded(native(ir, id::amdgcn_workitem_id_x, ir.getInt32Ty()), workItems());
}

Expr Waves::thread(llvm::IRBuilderBase& ir) const {
  const Expr item = workItem(ir);
  return isSpread() ? ((item >> 1) & ~(kWarpSize - 1)) | (item & (kWarpSize - 1)) : item;
}

Expr Waves::hardwareLane(llvm::IRBuilderBase& ir) const {
  return workItem(ir) & (target.waveSize - 1);
}

void layOutBlock(llvm::Function& function, const std::array<uint32_t, 3>& block) {
  const uint32_t threads = block[0] * block[1] * block[2];
  rewrite(function, [&](llvm::IRBuilderBase& ir, llvm::Instruction& call) -> std::optional<Expr> {
    const auto intrinsic = intrinsicOf(call);
    if (intrinsic != Intrinsic::BlockSize && intrinsic != Intrinsic::ThreadIndex) {
      return std::nullopt;
    }
    const uint32_t axis = constantOperand(call, 0);
    if (intrinsic == Intrinsic::BlockSize || block.at(axis) == 1) {
      return integer(ir, 32, intrinsic == Intrinsic::BlockSize ? block.at(axis) : 0);
    }
    const Expr warp = bounded(emit(ir, Intrinsic::Warp), warpsOf(threads));
    const Expr thread =
        warp * kWarpSize + bounded(emit(ir, Intrinsic::Lane), std::min(threads, kWarpSize));
    const uint32_t stride = (axis > 0 ? block[0] : 1) * (axis > 1 ? block[1] : 1);
    const Expr index = quotient(thread, stride);
    return stride * block[axis] == threads ? index : remainderOf(index, block[axis]);
  });
}

void dismissSpareLanes(llvm::Function& kernel, const Waves& waves) {
  if (!waves.isSpread()) {
    return;
  }
  llvm::IRBuilder<> ir(&*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Expr isSpare = integer(ir, 1, 0);
  if (waves.packing == Packing::Apart) {
    isSpare = waves.hardwareLane(ir) >= kWarpSize;
  }
  if (waves.threads % kWarpSize != 0) {
    isSpare = isSpare | (waves.thread(ir) >= waves.threads);
  }
  if (!isSpare.constant()) {
    llvm::ReplaceInstWithInst(
        llvm::SplitBlockAndInsertIfThen(isSpare.get(), ir.GetInsertPoint(), true),
        llvm::ReturnInst::Create(ir.getContext()));
  }
}

Expr workgroupIndex(llvm::IRBuilderBase& ir, uint32_t axis) {
  constexpr std::array kIntrinsics{id::amdgcn_workgroup_id_x, id::amdgcn_workgroup_id_y,
                                   id::amdgcn_workgroup_id_z};
  return native(ir, kIntrinsics.at(axis), ir.getInt32Ty());
}

void lowerIndices(llvm::Function& function, const Waves& waves) {
  rewrite(function, [&](llvm::IRBuilderBase& ir, llvm::Instruction& each) -> std::optional<Expr> {
    return isThreadNumber(each) ? std::optional(waves.thread(ir)) : std::nullopt;
  });
  rewrite(function, [&](llvm::IRBuilderBase& ir, llvm::Instruction& call) -> std::optional<Expr> {
    switch (intrinsicOf(call).value_or(Intrinsic::Exit)) {
      case Intrinsic::Lane:
        return waves.workItem(ir) & (kWarpSize - 1);
      case Intrinsic::Warp:
        return call.use_empty() ? Expr() : warpIndex(ir, waves);
      case Intrinsic::BlockIndex: {
        const uint32_t axis = constantOperand(call, 0);
        return workgroupIndex(ir, axis) +
               launchWord(ir, offsetof(LaunchHeader, firstBlock) + axis * sizeof(uint32_t));
      }
      case Intrinsic::GridSize:
        return gridSize(ir, constantOperand(call, 0));
      case Intrinsic::DynamicSharedBytes:
        return launchWord(ir, offsetof(LaunchHeader, dynamicSharedBytes));
      case Intrinsic::Multiprocessor:
        return integer(ir, 32, 0);
      default:
        return std::nullopt;
    }
  });
}

void mirrorAtomics(llvm::Function& function, const Waves& waves) {
  rewrite(function, [&](llvm::IRBuilderBase& ir, llvm::Instruction& access) -> std::optional<Expr> {
    if (!isAccess(access) || !access.isAtomic()) {
      return std::nullopt;
    }
    const bool swaps = llvm::isa<llvm::AtomicCmpXchgInst>(access);
    const auto perform = [&] {
      llvm::Value* result = ir.Insert(access.clone());
      return access.use_empty() ? Expr()
                                : Expr(ir, swaps ? ir.CreateExtractValue(result, 0) : result);
    };
    const Expr found = choose(waves.hardwareLane(ir) < kWarpSize, perform, [&] {
      return Expr(ir, llvm::Constant::getNullValue(accessedType(access)));
    });
    if (access.use_empty()) {
      return Expr();
    }
    const Expr shared = valueInLowerHalf(found, waves);
    return swaps ? pairOf(access.getType(), shared, shared == Expr(ir, access.getOperand(1)))
                 : shared;
  });
}

}  // namespace anywarp::compiler::amdgpu
