#include "compiler/spirv/lower_indices.h"

#include "compiler/spirv/keep_lanes_in_step.h"

namespace anywarp::compiler::spirv {
namespace {

Expr divided(Expr a, const lowering::Term& b) {
  return a.with(a.builder().CreateUDiv(a.get(), a.like(b).get()));
}

Expr remainder(Expr a, const lowering::Term& b) {
  return a.with(a.builder().CreateURem(a.get(), a.like(b).get()));
}

Expr knownBelow(Expr call, uint32_t limit) {
  llvm::cast<llvm::CallInst>(call.get())
      ->addRangeRetAttr({llvm::APInt(32, 0), llvm::APInt(32, limit)});
  return call;
}

bool isWarpOperation(const llvm::Instruction& instruction) {
  const auto intrinsic = intrinsicOf(instruction);
  return intrinsic && (takesMembers(*intrinsic) || intrinsic == Intrinsic::ActiveMask);
}

Expr threadIndexFromLanes(llvm::IRBuilderBase& ir, const std::array<uint32_t, 3>& block,
                          uint32_t axis) {
  const uint32_t threads = block[0] * block[1] * block[2];
  const Expr warp =
      knownBelow(lowering::emit(ir, Intrinsic::Warp), llvm::divideCeil(threads, kWarpSize));
  const Expr linear = warp * kWarpSize + knownBelow(lowering::emit(ir, Intrinsic::Lane), kWarpSize);
  uint32_t stride = 1;
  for (uint32_t lower = 0; lower < axis; ++lower) {
    stride *= block[lower];
  }
  const Expr index = divided(linear, stride);
  return stride * block[axis] == threads ? index : remainder(index, block[axis]);
}

Expr gridSize(llvm::IRBuilderBase& ir, uint32_t axis) {
  return launchWord(ir, offsetof(LaunchHeader, gridSize) + axis * sizeof(uint32_t));
}

Expr blockIndex(llvm::IRBuilderBase& ir, uint32_t axis) {
  const Expr first = launchWord(ir, offsetof(LaunchHeader, firstBlock) + axis * sizeof(uint32_t));
  return builtIn(ir, spv::BuiltInWorkgroupId, axis) +
         select(isSpecialized(ir, vulkan::Specialization::SplitGrid), first, 0);
}

std::array<llvm::Value*, 3> takeTicket(llvm::Function& kernel) {
  llvm::IRBuilder<> ir(&*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  const Expr word = integer(ir, 32, kTicketWord);
  runIf(builtIn(ir, spv::BuiltInLocalInvocationIndex) == 0, [&] {
    const Expr counter =
        launchWord(ir, offsetof(LaunchHeader, counters), 64) + offsetof(vulkan::Counters, tickets);
    store(word, kScratchArray,
          update(llvm::AtomicRMWInst::Add, counter, kBufferSpace, word.like(1)));
  });
  callIntrinsic(ir, Intrinsic::Barrier, {ir.getInt32(0), ir.getInt32(0), ir.getTrue()});
  const Expr ticket = load(word, kScratchArray);
  const Expr row = divided(ticket, gridSize(ir, 0));
  return {remainder(ticket, gridSize(ir, 0)).get(), remainder(row, gridSize(ir, 1)).get(),
          divided(row, gridSize(ir, 1)).get()};
}

}  // namespace

Workgroup layOutBlock(llvm::Function& kernel, const vulkan::CompileOptions& options) {
  keepVolatileAccessesInStep(kernel);
  const auto& block = options.block;
  Workgroup workgroup{block, llvm::any_of(llvm::instructions(kernel), isWarpOperation)};
  if (workgroup.hasWarps) {
    const uint32_t unit = std::max(options.traits.subgroupSize, options.traits.warpWidth);
    workgroup.size = {static_cast<uint32_t>(llvm::alignTo(workgroup.invocations(), unit)), 1, 1};
  }
  const bool lanesMatter =
      workgroup.hasWarps || llvm::any_of(llvm::instructions(kernel), [](const auto& instruction) {
        return instruction.isAtomic() && !instruction.use_empty();
      });
  rewrite(kernel, [&](llvm::IRBuilderBase& ir, llvm::Instruction& call) -> std::optional<Expr> {
    const auto intrinsic = intrinsicOf(call);
    if (intrinsic != Intrinsic::BlockSize && intrinsic != Intrinsic::ThreadIndex) {
      return std::nullopt;
    }
    const uint32_t axis = constantOperand(call, 0);
    if (intrinsic == Intrinsic::BlockSize) {
      return integer(ir, 32, block.at(axis));
    }
    if (block.at(axis) == 1) {
      return integer(ir, 32, 0);
    }
    return lanesMatter ? threadIndexFromLanes(ir, block, axis)
                       : knownBelow(builtIn(ir, spv::BuiltInLocalInvocationId, axis), block[axis]);
  });
  return workgroup;
}

void dismissPadding(llvm::Function& kernel, const Workgroup& workgroup, uint32_t threads) {
  if (workgroup.invocations() == threads) {
    return;
  }
  llvm::IRBuilder<> ir(&*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  const Expr thread =
      lowering::emit(ir, Intrinsic::Warp) * kWarpSize + lowering::emit(ir, Intrinsic::Lane);
  llvm::Value* isPadding = (thread >= threads).get();
  llvm::ReplaceInstWithInst(llvm::SplitBlockAndInsertIfThen(isPadding, ir.GetInsertPoint(), true),
                            llvm::ReturnInst::Create(ir.getContext()));
}

Expr invocationIndex(llvm::IRBuilderBase& ir, const Workgroup& workgroup, const Traits& traits) {
  if (!workgroup.hasWarps) {
    return knownBelow(builtIn(ir, spv::BuiltInLocalInvocationIndex), workgroup.invocations());
  }
  // Vulkan does not promise that neighbouring invocations share a subgroup.
  const uint32_t size = traits.subgroupSize;
  return knownBelow(builtIn(ir, spv::BuiltInSubgroupId), workgroup.invocations() / size) * size +
         knownBelow(builtIn(ir, spv::BuiltInSubgroupLocalInvocationId), size);
}

void lowerIndices(llvm::Function& kernel, const Workgroup& workgroup, const Traits& traits,
                  bool takesTickets) {
  const auto ticket = takesTickets ? takeTicket(kernel) : std::array<llvm::Value*, 3>{};
  rewrite(kernel, [&](llvm::IRBuilderBase& ir, llvm::Instruction& call) -> std::optional<Expr> {
    switch (intrinsicOf(call).value_or(Intrinsic::Exit)) {
      case Intrinsic::Lane:
        return invocationIndex(ir, workgroup, traits) & (kWarpSize - 1);
      case Intrinsic::Warp:
        return divided(invocationIndex(ir, workgroup, traits), kWarpSize);
      case Intrinsic::BlockIndex:
        return takesTickets ? Expr(ir, ticket.at(constantOperand(call, 0)))
                            : blockIndex(ir, constantOperand(call, 0));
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

}  // namespace anywarp::compiler::spirv
