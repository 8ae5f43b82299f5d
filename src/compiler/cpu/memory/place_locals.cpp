#include "compiler/cpu/memory/place_locals.h"

#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler {
namespace {

using llvm::Value;

/// The size of the pieces that a variable can be cut into, or 0 if an access might cross a cut.
uint64_t elementBytes(const TracedLocal& local) {
  uint64_t widest = 1;
  for (const auto [access, alignment] : llvm::zip_equal(local.accesses, provedAlignments(local))) {
    const uint64_t bytes = access->getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(access));
    if (!llvm::isPowerOf2_64(bytes) || alignment < bytes) {
      return 0;
    }
    widest = std::max(widest, bytes);
  }
  return widest;
}

void interleaveLanes(const TracedLocal& local, uint64_t element, Value* start, Value* lane) {
  const bool wholeElements = llvm::all_of(
      provedAlignments(local), [&](llvm::Align alignment) { return alignment >= element; });
  redirectAccesses(local, [&](llvm::IRBuilderBase& ir, Value* offset) {
    // In 32 bits, a varying index makes a cheaper gather.
    offset = ir.CreateTrunc(offset, ir.getInt32Ty());
    Value* within = wholeElements ? ir.getInt32(0) : ir.CreateAnd(offset, element - 1);
    Value* row = ir.CreateMul(ir.CreateSub(offset, within), ir.getInt32(kWarpSize));
    Value* column = ir.CreateAdd(ir.CreateMul(lane, ir.getInt32(element)), within);
    Value* bytes = ir.CreateZExt(ir.CreateAdd(row, column), ir.getInt64Ty(), "", /*IsNonNeg=*/true);
    return ir.CreateIntToPtr(ir.CreateAdd(start, bytes), ir.getPtrTy(kLocalSpace));
  });
}

}  // namespace

uint32_t placeLocals(llvm::Function& function, bool interleave) {
  const auto variables = localVariables(function);
  if (variables.empty()) {
    return 0;
  }
  llvm::IRBuilder<> ir(&function.getEntryBlock(), function.getEntryBlock().begin());
  llvm::CallInst* base = callIntrinsic(ir, Intrinsic::LocalBase, ir.getInt32(0));
  Value* lane = callIntrinsic(ir, Intrinsic::Lane);
  uint64_t laneBytes = 0;
  for (llvm::AllocaInst* variable : variables) {
    const auto local = interleave ? traceLocal(*variable) : std::nullopt;
    const uint64_t element = local ? elementBytes(*local) : 0;
    const uint64_t alignment = std::max({variable->getAlign().value(), element, uint64_t{4}});
    const uint64_t bytes =
        llvm::alignTo(*variable->getAllocationSize(function.getDataLayout()), alignment);
    laneBytes = llvm::alignTo(laneBytes, alignment);
    Value* start = ir.CreateAdd(base, ir.getInt64(laneBytes * kWarpSize));
    laneBytes += bytes;
    if (element != 0) {
      interleaveLanes(*local, element, start, lane);
    } else {
      Value* own = ir.CreateMul(ir.CreateZExt(lane, ir.getInt64Ty()), ir.getInt64(bytes));
      variable->replaceAllUsesWith(
          ir.CreateIntToPtr(ir.CreateAdd(start, own), variable->getType()));
    }
  }
  for (llvm::AllocaInst* variable : variables) {
    variable->eraseFromParent();
  }
  base->setArgOperand(0, llvm::ConstantInt::get(lane->getType(), laneBytes * kWarpSize));
  return laneBytes;
}

}  // namespace anywarp::compiler
