#include "compiler/spirv/lower/indices.h"

#include "compiler/gpu/sync/keep_lanes_in_step.h"
#include "compiler/gpu/sync/tickets.h"
#include "compiler/ir/matrix/product.h"

namespace anywarp::compiler::spirv {
namespace {

Expr knownBelow(Expr call, uint32_t limit) {
  llvm::cast<llvm::CallInst>(call.get())
      ->addRangeRetAttr({llvm::APInt(32, 0), llvm::APInt(32, limit)});
  return call;
}

bool isWarpOperation(const llvm::Instruction& instruction) {
  const auto intrinsic = intrinsicOf(instruction);
  return intrinsic ? takesMembers(*intrinsic) || intrinsic == Intrinsic::ActiveMask
                   : isMatrixOperation(instruction);
}

Expr threadIndexFromLanes(llvm::IRBuilderBase& ir, const std::array<uint32_t, 3>& block,
                          uint32_t axis) {
  const uint32_t threads = block[0] * block[1] * block[2];
  const Expr warp = knownBelow(emit(ir, Intrinsic::Warp), llvm::divideCeil(threads, kWarpSize));
  const Expr linear = warp * kWarpSize + knownBelow(emit(ir, Intrinsic::Lane), kWarpSize);
  uint32_t stride = 1;
  for (uint32_t lower = 0; lower < axis; ++lower) {
    stride *= block[lower];
  }
  const Expr index = quotient(linear, stride);
  return stride * block[axis] == threads ? index : remainderOf(index, block[axis]);
}

Expr blockIndex(llvm::IRBuilderBase& ir, uint32_t axis) {
  const Expr first = launchWord(ir, offsetof(LaunchHeader, firstBlock) + axis * sizeof(uint32_t));
  return builtIn(ir, spv::BuiltInWorkgroupId, axis) +
         select(isSpecialized(ir, vulkan::Specialization::SplitGrid), first, 0);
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
  const Expr thread = emit(ir, Intrinsic::Warp) * kWarpSize + emit(ir, Intrinsic::Lane);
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
  if (takesTickets) {
    numberBlocksByTickets(kernel, [](llvm::IRBuilderBase& ir) {
      return builtIn(ir, spv::BuiltInLocalInvocationIndex);
    });
  }
  rewrite(kernel, [&](llvm::IRBuilderBase& ir, llvm::Instruction& call) -> std::optional<Expr> {
    switch (intrinsicOf(call).value_or(Intrinsic::Exit)) {
      case Intrinsic::Lane:
        return invocationIndex(ir, workgroup, traits) & (kWarpSize - 1);
      case Intrinsic::Warp:
        return quotient(invocationIndex(ir, workgroup, traits), kWarpSize);
      case Intrinsic::BlockIndex:
        return blockIndex(ir, constantOperand(call, 0));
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
