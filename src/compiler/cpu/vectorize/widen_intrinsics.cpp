#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/cpu/block_context.h"
#include "compiler/cpu/tune/prefetch.h"
#include "compiler/cpu/vectorize/widen.h"

namespace anywarp::compiler {
namespace {

using cpu::Suspension;
using cpu::WarpState;
using llvm::Value;
using Results = WarpBuilder::Results;

Value* firstLane(WarpBuilder& warp, Value* value) {
  if (warp.values.isUniform(value)) {
    return warp.values.scalar(value);
  }
  return warp.ir.CreateExtractElement(warp.values.vector(value),
                                      warp.lowestLane(warp.bitsOf(warp.mask)));
}

Value* votes(WarpBuilder& warp, Value* predicate) {
  return warp.bitsOf(warp.activeAnd(warp.values.vector(predicate)));
}

Value* barrier(WarpBuilder& warp, llvm::CallInst& call, Intrinsic intrinsic, bool deviceSchedules) {
  llvm::IRBuilderBase& ir = warp.ir;
  const bool hasVote = intrinsic == Intrinsic::BarrierVote;
  if (deviceSchedules) {
    const auto set = [&](size_t field, Value* value) {
      ir.CreateStore(value, warpStateField(ir, field));
    };
    set(offsetof(WarpState, barrierId), firstLane(warp, call.getOperand(0)));
    set(offsetof(WarpState, barrierCount), firstLane(warp, call.getOperand(1)));
    set(offsetof(WarpState, barrierVotes),
        hasVote ? ir.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, votes(warp, call.getOperand(3)))
                : static_cast<Value*>(ir.getInt32(0)));
  }
  suspend(ir, intrinsic == Intrinsic::BarrierArrive ? Suspension::Arrive : Suspension::Barrier);
  if (!hasVote) {
    return nullptr;
  }
  return ir.CreateLoad(ir.getInt32Ty(), warpStateField(ir, offsetof(WarpState, barrierResult)));
}

Value* shuffle(WarpBuilder& warp, llvm::CallInst& call) {
  llvm::IRBuilderBase& ir = warp.ir;
  Value* value = call.getOperand(1);
  Value* lane = call.getOperand(2);
  if (warp.values.isUniform(value)) {
    return warp.values.scalar(value);
  }
  const Shape& lanes = warp.values.shape(lane);
  if (!lanes.isUniform() && !warp.values.shape(&call).isVarying()) {
    return warp.values.base(value, warp.values.shape(value), lanes.offsets[0] & (kWarpSize - 1));
  }
  Value* values = ir.CreateFreeze(warp.values.vector(value));
  // The ISA leaves an absent lane's value open, but reductions over partial warps add it.
  if (!warp.allLanesActive()) {
    values = ir.CreateSelect(warp.mask, values, llvm::Constant::getNullValue(values->getType()));
  }
  if (lanes.isUniform()) {
    return ir.CreateExtractElement(values, warp.values.scalar(lane));
  }
  if (lanes.isConstant()) {
    const auto inWarp = [](int64_t source) { return static_cast<int>(source & (kWarpSize - 1)); };
    return ir.CreateShuffleVector(values, llvm::to_vector(llvm::map_range(lanes.offsets, inWarp)));
  }
  return warp.target.permute(ir, values, ir.CreateFreeze(warp.values.vector(lane)));
}

/// The bits of `lanes` that each lane's member mask names.
Value* amongMembers(WarpBuilder& warp, llvm::CallInst& call, Value* lanes) {
  Value* members = call.getOperand(0);
  if (warp.values.isUniform(&call)) {
    return warp.ir.CreateAnd(lanes, warp.values.scalar(members));
  }
  return warp.ir.CreateAnd(lanes->getType()->isVectorTy() ? lanes : warp.values.splat(lanes),
                           warp.values.vector(members));
}

Value* matchAny(WarpBuilder& warp, llvm::CallInst& call) {
  Value* equals = warp.forEachKey(warp.values.vector(call.getOperand(1)),
                                  [&](Value* lanes, Value* /*key*/) { return warp.bitsOf(lanes); });
  return amongMembers(warp, call, equals);
}

Value* reduce(WarpBuilder& warp, llvm::CallInst& call, llvm::Intrinsic::ID reduction) {
  llvm::IRBuilderBase& ir = warp.ir;
  Value* values = warp.values.vector(call.getOperand(1));
  Value* identity = warp.values.splat(llvm::getReductionIdentity(reduction, ir.getInt32Ty(), {}));
  const auto over = [&](Value* lanes, Value* members) -> Value* {
    lanes = ir.CreateAnd(lanes, ir.CreateBitCast(members, lanes->getType()));
    return ir.CreateUnaryIntrinsic(reduction, ir.CreateSelect(lanes, values, identity));
  };
  if (warp.values.isUniform(&call)) {
    return over(warp.mask, warp.values.scalar(call.getOperand(0)));
  }
  return warp.forEachKey(warp.values.vector(call.getOperand(0)), over);
}

Value* service(WarpBuilder& warp, llvm::CallInst& call) {
  llvm::IRBuilderBase& ir = warp.ir;
  Value* firstThread = ir.CreateMul(functionArgument(ir, kWarpArgument), ir.getInt32(kWarpSize));
  Value* arguments = warp.scratch();
  Results operands;
  Results varying{laneNumbers(ir)};
  for (Value* operand : call.args()) {
    operands.push_back(warp.values.isUniform(operand) ? warp.values.scalar(operand) : nullptr);
    if (operands.back() == nullptr) {
      varying.push_back(warp.values.vector(operand));
    }
  }
  if (warp.values.isUniform(&call)) {
    for (const auto [operand, original] : llvm::zip_equal(operands, call.args())) {
      operand = firstLane(warp, original);
    }
    return callDeviceService(ir, firstThread, arguments, operands);
  }
  return warp.forEachLane(varying, [&](llvm::ArrayRef<Value*> lane) -> Results {
    Value* thread = ir.CreateAdd(firstThread, lane.consume_front());
    for (Value*& operand : operands) {
      operand = operand != nullptr ? operand : lane.consume_front();
    }
    return {callDeviceService(ir, thread, arguments, operands)};
  })[0];
}

void defineGroupFirst(WarpBuilder& warp, llvm::CallInst& call) {
  Value* values = warp.values.vector(call.getOperand(0));
  LaneValues::Parts bases;
  for (uint64_t lane = 0; lane < kWarpSize; lane += constantOperand(call, 1)) {
    bases.push_back(warp.ir.CreateFreeze(warp.ir.CreateExtractElement(values, lane)));
  }
  warp.values.define(&call, bases);
}

void prefetch(WarpBuilder& warp, Value* address) {
  llvm::IRBuilderBase& ir = warp.ir;
  const Shape& shape = warp.values.shape(address);
  for (const auto [lane, offset] : cacheLinesOf(shape)) {
    Value* base = ir.CreateIntToPtr(warp.values.base(address, shape, lane), ir.getPtrTy());
    prefetchLine(ir, base, offset);
  }
}

Value* localBase(WarpBuilder& warp, llvm::CallInst& call) {
  llvm::IRBuilderBase& ir = warp.ir;
  // Only the kernel can be suspended, so any other function's locals can be on the stack.
  const bool inKernel = call.getFunction()->hasExternalLinkage();
  Value* memory =
      inKernel ? warpStateField(ir, kFrameHeaderBytes)
               : warp.variable(llvm::ArrayType::get(ir.getInt8Ty(), constantOperand(call, 0)),
                               llvm::Align(kFrameHeaderBytes));
  return ir.CreatePtrToInt(memory, ir.getInt64Ty());
}

/// The intrinsic means the same for a warp as for a thread.
Value* repeatCall(WarpBuilder& warp, llvm::CallInst& call, Intrinsic intrinsic) {
  Value* result = callIntrinsic(warp.ir, intrinsic, llvm::SmallVector<Value*>(call.args()));
  return result->getType()->isPointerTy() ? warp.ir.CreatePtrToInt(result, warp.ir.getInt64Ty())
                                          : result;
}

Value* widen(WarpBuilder& warp, llvm::CallInst& call, Intrinsic intrinsic, bool deviceSchedules) {
  switch (intrinsic) {
    case Intrinsic::Lane:
      return laneNumbers(warp.ir);
    case Intrinsic::Warp:
      return functionArgument(warp.ir, kWarpArgument);
    case Intrinsic::LocalBase:
      return localBase(warp, call);
    case Intrinsic::Barrier:
    case Intrinsic::BarrierArrive:
    case Intrinsic::BarrierVote:
      return barrier(warp, call, intrinsic, deviceSchedules);
    case Intrinsic::Yield:
      suspend(warp.ir, Suspension::Poll);
      return nullptr;
    case Intrinsic::LaneConstant:
    case Intrinsic::Sleep:
    case Intrinsic::WarpSync:
      return nullptr;
    case Intrinsic::ActiveMask:
      return warp.bitsOf(warp.mask);
    case Intrinsic::AnyLane:
      return warp.ir.CreateIsNotNull(votes(warp, call.getOperand(0)));
    case Intrinsic::Prefetch:
      prefetch(warp, call.getOperand(0));
      return nullptr;
    case Intrinsic::GroupFirst:
      defineGroupFirst(warp, call);
      return nullptr;
    case Intrinsic::Shuffle:
      return shuffle(warp, call);
    case Intrinsic::Ballot:
      return amongMembers(warp, call, votes(warp, call.getOperand(1)));
    case Intrinsic::MatchAny:
      return matchAny(warp, call);
    case Intrinsic::ReduceAdd:
      return reduce(warp, call, llvm::Intrinsic::vector_reduce_add);
    case Intrinsic::ReduceMinSigned:
      return reduce(warp, call, llvm::Intrinsic::vector_reduce_smin);
    case Intrinsic::ReduceMinUnsigned:
      return reduce(warp, call, llvm::Intrinsic::vector_reduce_umin);
    case Intrinsic::ReduceMaxSigned:
      return reduce(warp, call, llvm::Intrinsic::vector_reduce_smax);
    case Intrinsic::ReduceMaxUnsigned:
      return reduce(warp, call, llvm::Intrinsic::vector_reduce_umax);
    case Intrinsic::ReduceAnd:
      return reduce(warp, call, llvm::Intrinsic::vector_reduce_and);
    case Intrinsic::ReduceOr:
      return reduce(warp, call, llvm::Intrinsic::vector_reduce_or);
    case Intrinsic::ReduceXor:
      return reduce(warp, call, llvm::Intrinsic::vector_reduce_xor);
    case Intrinsic::Service:
      return service(warp, call);
    default:
      return repeatCall(warp, call, intrinsic);
  }
}

}  // namespace

void widenIntrinsic(WarpBuilder& warp, llvm::CallInst& call, Intrinsic intrinsic,
                    bool deviceSchedules) {
  if (Value* result = widen(warp, call, intrinsic, deviceSchedules)) {
    warp.values.define(&call, {result});
  }
}

}  // namespace anywarp::compiler
