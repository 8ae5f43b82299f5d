#include "compiler/cpu/vectorize/specialize_layout.h"

#include "protocol/compilation.h"

namespace anywarp::compiler {
namespace {

using llvm::Value;

constexpr uint32_t kMaxThreads = 1024;
constexpr uint32_t kMaxGridX = 0x7fffffff;
constexpr uint32_t kMaxGridYZ = 0xffff;

void setRange(llvm::CallInst* call, uint32_t least, uint32_t greatest) {
  call->addRangeRetAttr({llvm::APInt(32, least), llvm::APInt(32, greatest + 1)});
}

class Indices {
 public:
  Indices(llvm::Function& function, const cpu::WarpLayout& layout)
      : ir_(&function.getEntryBlock(), function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()) {
    llvm::CallInst* lane = callIntrinsic(ir_, Intrinsic::Lane);
    llvm::CallInst* warp = callIntrinsic(ir_, Intrinsic::Warp);
    setRange(lane, 0, kWarpSize - 1);
    setRange(warp, 0, kMaxThreads / kWarpSize - 1);
    Value* firstThread = ir_.CreateMul(warp, ir_.getInt32(kWarpSize));
    findSizes(layout);
    if (layout.oneRow) {
      thread = {ir_.CreateAdd(firstThread, lane), ir_.getInt32(0), ir_.getInt32(0)};
    } else if (layout.rowLanes == 0) {
      thread = split(ir_.CreateAdd(firstThread, lane));
    } else {
      thread = split(firstThread);
      Value* rowLanes = ir_.getInt32(layout.rowLanes);
      Value* firstColumn = layout.rowLanes == kWarpSize ? thread[0] : ir_.getInt32(0);
      thread[0] = ir_.CreateAdd(firstColumn, ir_.CreateURem(lane, rowLanes));
      thread[1] = ir_.CreateAdd(thread[1], ir_.CreateUDiv(lane, rowLanes));
    }
  }

  std::array<Value*, 3> size{};
  std::array<Value*, 3> thread{};

 private:
  void findSizes(const cpu::WarpLayout& layout) {
    for (uint32_t axis = 0; axis < 3; ++axis) {
      llvm::CallInst* call = callIntrinsic(ir_, Intrinsic::BlockSize, ir_.getInt32(axis));
      setRange(call, 1, kMaxThreads);
      const bool isOne = (axis == 1 && layout.oneRow) || (axis == 2 && layout.onePlane);
      size[axis] = isOne ? static_cast<Value*>(ir_.getInt32(1)) : call;
    }
    if (layout.exactWidth) {
      size[0] = ir_.getInt32(layout.rowLanes);
    } else if (layout.rowLanes == kWarpSize && layout.fullWarps) {
      size[0] = ir_.CreateAnd(size[0], ~(kWarpSize - 1));
    }
  }

  std::array<Value*, 3> split(Value* linear) {
    const auto [row, x] = divide(linear, size[0]);
    if (llvm::isa<llvm::Constant>(size[2])) {
      return {x, row, ir_.getInt32(0)};
    }
    const auto [z, y] = divide(row, size[1]);
    return {x, y, z};
  }

  /// Quotient and remainder by a reciprocal, which is the same for all warps and which LLVM, unlike
  /// a division, hoists out of their loop. Exact while dividend times divisor is below 2^20.
  std::pair<Value*, Value*> divide(Value* dividend, Value* divisor) {
    constexpr unsigned kShift = 20;
    Value* quotient = nullptr;
    if (llvm::isa<llvm::Constant>(divisor)) {
      quotient = ir_.CreateUDiv(dividend, divisor);
    } else {
      Value* ratio = ir_.CreateFDiv(llvm::ConstantFP::get(ir_.getFloatTy(), 1U << kShift),
                                    ir_.CreateSIToFP(divisor, ir_.getFloatTy()));
      Value* factor = ir_.CreateAdd(ir_.CreateFPToSI(ratio, ir_.getInt32Ty()), ir_.getInt32(1));
      quotient = ir_.CreateLShr(ir_.CreateMul(dividend, factor), kShift);
    }
    Value* remainder = ir_.CreateSub(dividend, ir_.CreateMul(quotient, divisor));
    return {ir_.CreateAnd(quotient, kMaxThreads - 1), ir_.CreateAnd(remainder, kMaxThreads - 1)};
  }

  llvm::IRBuilder<> ir_;
};

}  // namespace

void specializeLayout(llvm::Function& function, const cpu::WarpLayout& layout) {
  const auto threadIndices = callsTo(function, Intrinsic::ThreadIndex);
  const auto blockSizes = callsTo(function, Intrinsic::BlockSize);
  const Indices indices(function, layout);
  for (llvm::CallInst* call : llvm::concat<llvm::CallInst* const>(threadIndices, blockSizes)) {
    const auto& values = intrinsicOf(*call) == Intrinsic::BlockSize ? indices.size : indices.thread;
    call->replaceAllUsesWith(values.at(constantOperand(*call, 0)));
    call->eraseFromParent();
  }
  for (llvm::CallInst* call : callsTo(function, Intrinsic::Lane)) {
    setRange(call, 0, kWarpSize - 1);
  }
  const auto greatestSize = [&](const llvm::CallInst* call) {
    const uint32_t alongX = layout.smallGrid ? kSmallGridBlocks : kMaxGridX;
    return constantOperand(*call, 0) == 0 ? alongX : kMaxGridYZ;
  };
  for (llvm::CallInst* call : callsTo(function, Intrinsic::GridSize)) {
    setRange(call, 1, greatestSize(call));
  }
  for (llvm::CallInst* call : callsTo(function, Intrinsic::BlockIndex)) {
    setRange(call, 0, greatestSize(call) - 1);
  }
}

}  // namespace anywarp::compiler
