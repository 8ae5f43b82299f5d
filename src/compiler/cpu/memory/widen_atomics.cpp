#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/cpu/memory/widen_runs.h"

namespace anywarp::compiler {
namespace {

using llvm::AtomicRMWInst;
using llvm::Value;
using Results = WarpBuilder::Results;

/// A block's warps take turns on one processor thread, and no other thread sees its shared memory.
bool needsLock(unsigned space) { return space != kSharedSpace; }

/// Updates memory that needs no lock, and returns what was there. The accesses stay atomic in
/// LLVM's weakest sense, which costs nothing, and keeps other warps' code from between them.
Value* updateUnlocked(llvm::IRBuilderBase& ir, llvm::Type* type, Value* pointer,
                      llvm::function_ref<Value*(Value*)> next) {
  const llvm::Align alignment(type->getScalarSizeInBits() / 8);
  llvm::LoadInst* old = ir.CreateAlignedLoad(type, pointer, alignment);
  old->setAtomic(llvm::AtomicOrdering::Unordered, llvm::SyncScope::SingleThread);
  ir.CreateAlignedStore(next(old), pointer, alignment)
      ->setAtomic(llvm::AtomicOrdering::Unordered, llvm::SyncScope::SingleThread);
  return old;
}

Value* updateOnce(llvm::IRBuilderBase& ir, const AtomicRMWInst& update, Value* address,
                  Value* operand) {
  Value* pointer = hostPointer(ir, address, update.getPointerAddressSpace());
  if (needsLock(update.getPointerAddressSpace())) {
    return ir.CreateAtomicRMW(update.getOperation(), pointer, operand, update.getAlign(),
                              update.getOrdering(), update.getSyncScopeID());
  }
  return updateUnlocked(ir, operand->getType(), pointer, [&](Value* old) {
    return llvm::buildAtomicRMWValue(update.getOperation(), ir, old, operand);
  });
}

/// The reduction that combines operands, where the order of the updates cannot matter.
std::optional<llvm::Intrinsic::ID> combiningReduction(const AtomicRMWInst& update) {
  switch (update.getOperation()) {
    case AtomicRMWInst::Add:
    case AtomicRMWInst::Sub:
      return llvm::Intrinsic::vector_reduce_add;
    case AtomicRMWInst::And:
      return llvm::Intrinsic::vector_reduce_and;
    case AtomicRMWInst::Or:
      return llvm::Intrinsic::vector_reduce_or;
    case AtomicRMWInst::Xor:
      return llvm::Intrinsic::vector_reduce_xor;
    case AtomicRMWInst::Max:
      return llvm::Intrinsic::vector_reduce_smax;
    case AtomicRMWInst::Min:
      return llvm::Intrinsic::vector_reduce_smin;
    case AtomicRMWInst::UMax:
      return llvm::Intrinsic::vector_reduce_umax;
    case AtomicRMWInst::UMin:
      return llvm::Intrinsic::vector_reduce_umin;
    default:
      return std::nullopt;
  }
}

/// All lanes update one address: apply their updates to a copy in turn, and publish it with one
/// compare-and-swap. That is one locked instruction instead of 32.
Value* updateTogether(WarpBuilder& warp, AtomicRMWInst& update, Value* address, Value* operands) {
  llvm::IRBuilderBase& ir = warp.ir;
  llvm::Type* type = operands->getType()->getScalarType();
  llvm::Type* bits = ir.getIntNTy(type->getScalarSizeInBits());
  Value* pointer = hostPointer(ir, address, update.getPointerAddressSpace());
  Value* copy = warp.variable(type);
  llvm::BasicBlock* done = warp.newBlock("updated");
  llvm::BasicBlock* attempt = warp.newBlock("update");
  ir.CreateBr(attempt);

  ir.SetInsertPoint(attempt);
  llvm::LoadInst* seen = ir.CreateAlignedLoad(bits, pointer, update.getAlign());
  seen->setAtomic(llvm::AtomicOrdering::Monotonic);
  ir.CreateStore(ir.CreateBitCast(seen, type), copy);
  Value* results = warp.forEachLane(operands, [&](llvm::ArrayRef<Value*> lane) -> Results {
    Value* old = ir.CreateLoad(type, copy);
    ir.CreateStore(llvm::buildAtomicRMWValue(update.getOperation(), ir, old, lane[0]), copy);
    return {old};
  })[0];
  Value* swap = ir.CreateAtomicCmpXchg(
      pointer, seen, ir.CreateBitCast(ir.CreateLoad(type, copy), bits), update.getAlign(),
      update.getOrdering(), llvm::AtomicOrdering::Monotonic, update.getSyncScopeID());
  ir.CreateCondBr(ir.CreateExtractValue(swap, 1), done, attempt);

  ir.SetInsertPoint(done);
  return results;
}

Value* ofPartners(llvm::IRBuilderBase& ir, Value* values, int distance) {
  const auto partnerOf = [=](int lane) { return lane ^ distance; };
  return ir.CreateShuffleVector(
      values, llvm::to_vector(llvm::map_range(llvm::seq<int>(kWarpSize), partnerOf)));
}

/// Each run of so many lanes has one address, which its first lane updates for all.
void updateByRuns(WarpBuilder& warp, const AtomicRMWInst& update, Value* operands, unsigned lanes) {
  llvm::IRBuilderBase& ir = warp.ir;
  const auto joining =
      update.getOperation() == AtomicRMWInst::Sub ? AtomicRMWInst::Add : update.getOperation();
  Value* identity =
      llvm::getReductionIdentity(combiningReduction(update).value(), update.getType(), {});
  Value* joined = ir.CreateSelect(warp.mask, operands, warp.values.splat(identity));
  Value* active = warp.bitsOf(warp.mask);
  for (unsigned distance = 1; distance < lanes; distance *= 2) {
    joined = llvm::buildAtomicRMWValue(joining, ir, joined,
                                       ofPartners(ir, joined, static_cast<int>(distance)));
    active = ir.CreateOr(active, ir.CreateLShr(active, distance));
  }
  Value* firsts = ir.CreateAnd(active, llvm::APInt::getSplat(kWarpSize, llvm::APInt(lanes, 1)));
  Value* all = std::exchange(warp.mask, ir.CreateBitCast(firsts, warp.mask->getType()));
  warp.forEachLane({warp.values.vector(update.getOperand(0)), joined},
                   [&](llvm::ArrayRef<Value*> lane) {
                     updateOnce(ir, update, lane[0], lane[1]);
                     return Results{};
                   });
  warp.mask = all;
}

/// The even lanes whose next has the next float, if the shape tells.
std::optional<uint32_t> neighboursIn(const Shape& shape) {
  if (shape.isVarying() || shape.wrap) {
    return std::nullopt;
  }
  uint32_t lanes = 0;
  for (unsigned lane = 0; lane < kWarpSize; lane += 2) {
    lanes |= static_cast<uint64_t>(shape.offsets[lane + 1]) - shape.offsets[lane] == sizeof(float)
                 ? 1U << lane
                 : 0;
  }
  return lanes;
}

/// Where an even lane and the next add to neighbouring floats, one locked instruction does both,
/// unless they lie in two cache lines.
void addInPairs(WarpBuilder& warp, const AtomicRMWInst& update, Value* operands) {
  constexpr uint32_t kEvenLanes = 0x55555555;
  constexpr uint32_t kLineBytes = 64;
  constexpr uint32_t kPairBytes = 2 * sizeof(float);
  llvm::IRBuilderBase& ir = warp.ir;
  Value* addresses = ir.CreateFreeze(warp.values.vector(update.getOperand(0)));
  Value* inLine =
      ir.CreateAnd(ir.CreateTrunc(addresses, warpType(ir.getInt32Ty())), kLineBytes - 1);
  Value* fit =
      ir.CreateICmpSLE(inLine, llvm::ConstantInt::get(inLine->getType(), kLineBytes - kPairBytes));
  const std::optional<uint32_t> known = neighboursIn(warp.values.shape(update.getOperand(0)));
  Value* neighbours = known ? ir.getInt32(*known)
                            : warp.bitsOf(ir.CreateICmpEQ(
                                  ir.CreateSub(ofPartners(ir, addresses, 1), addresses),
                                  llvm::ConstantInt::get(addresses->getType(), sizeof(float))));
  Value* all = warp.mask;
  Value* active = warp.bitsOf(all);
  Value* firsts = ir.CreateAnd(
      {neighbours, warp.bitsOf(fit), active, ir.CreateLShr(active, 1), ir.getInt32(kEvenLanes)});
  Value* singles = ir.CreateXor(active, ir.CreateMul(firsts, ir.getInt32(3)));
  const auto forLanes = [&](Value* lanes, llvm::ArrayRef<Value*> inputs,
                            llvm::function_ref<Results(llvm::ArrayRef<Value*>)> body) {
    warp.mask = ir.CreateBitCast(lanes, all->getType());
    warp.branch(
        ir.CreateIsNotNull(lanes), [&] { return warp.forEachLane(inputs, body); },
        [] { return Results{}; }, Odds::Even);
    warp.mask = all;
  };
  forLanes(
      firsts, {addresses, operands, ofPartners(ir, operands, 1)}, [&](llvm::ArrayRef<Value*> lane) {
        Value* pair = ir.CreateInsertElement(ir.CreateVectorSplat(2, lane[1]), lane[2], 1);
        // The processor asks for no more than one cache line.
        ir.CreateAtomicRMW(AtomicRMWInst::FAdd,
                           hostPointer(ir, lane[0], update.getPointerAddressSpace()), pair,
                           llvm::Align(kPairBytes), update.getOrdering(), update.getSyncScopeID());
        return Results{};
      });
  forLanes(singles, {addresses, operands}, [&](llvm::ArrayRef<Value*> lane) {
    updateOnce(ir, update, lane[0], lane[1]);
    return Results{};
  });
}

bool mayAddInPairs(const WarpBuilder& warp, const AtomicRMWInst& update) {
  return update.getOperation() == AtomicRMWInst::FAdd && update.getType()->isFloatTy() &&
         update.use_empty() && needsLock(update.getPointerAddressSpace()) &&
         warp.pipeline.enabled("pair-atomics") &&
         neighboursIn(warp.values.shape(update.getOperand(0))) != 0 &&
         mayFollowLanes(warp.analysis, update.getPointerOperand());
}

void widenUpdate(WarpBuilder& warp, AtomicRMWInst& update) {
  llvm::IRBuilderBase& ir = warp.ir;
  Value* pointer = update.getPointerOperand();
  Value* operands = warp.values.vector(update.getValOperand());
  if (warp.values.isUniform(pointer) && warp.pipeline.enabled("combine-atomics")) {
    Value* address = warp.values.scalar(pointer);
    const auto reduction = combiningReduction(update);
    if (reduction && update.use_empty()) {
      Value* identity = llvm::getReductionIdentity(*reduction, update.getType(), {});
      Value* active = ir.CreateSelect(warp.mask, operands, warp.values.splat(identity));
      updateOnce(ir, update, address, ir.CreateUnaryIntrinsic(*reduction, active));
      return;
    }
    if (needsLock(update.getPointerAddressSpace())) {
      warp.values.define(&update, {updateTogether(warp, update, address, operands)});
      return;
    }
  }
  const bool combines =
      combiningReduction(update) && update.use_empty() && warp.pipeline.enabled("combine-atomics");
  for (unsigned lanes = kWarpSize / 2; combines && lanes > 1; lanes /= 2) {
    if (warp.values.shape(pointer).isEqualWithin(lanes)) {
      updateByRuns(warp, update, operands, lanes);
      return;
    }
  }
  if (mayAddInPairs(warp, update)) {
    addInPairs(warp, update, operands);
    return;
  }
  Results inputs{warp.values.vector(pointer), operands};
  Value* common = warp.values.isUniform(update.getValOperand())
                      ? warp.values.scalar(update.getValOperand())
                      : nullptr;
  inputs.truncate(common != nullptr ? 1 : 2);
  const Results results = warp.forEachLane(inputs, [&](llvm::ArrayRef<Value*> lane) {
    Value* old = updateOnce(ir, update, lane[0], common != nullptr ? common : lane[1]);
    return update.use_empty() ? Results{} : Results{old};
  });
  warp.values.define(&update, {results.begin(), results.end()});
}

void widenSwap(WarpBuilder& warp, llvm::AtomicCmpXchgInst& swap) {
  llvm::IRBuilderBase& ir = warp.ir;
  Value* expected = warp.values.vector(swap.getCompareOperand());
  const Results inputs{warp.values.vector(swap.getPointerOperand()), expected,
                       warp.values.vector(swap.getNewValOperand())};
  Value* old = warp.forEachLane(inputs, [&](llvm::ArrayRef<Value*> lane) -> Results {
    Value* pointer = hostPointer(ir, lane[0], swap.getPointerAddressSpace());
    if (!needsLock(swap.getPointerAddressSpace())) {
      return {updateUnlocked(ir, lane[1]->getType(), pointer, [&](Value* found) {
        return ir.CreateSelect(ir.CreateICmpEQ(found, lane[1]), lane[2], found);
      })};
    }
    Value* pair = ir.CreateAtomicCmpXchg(pointer, lane[1], lane[2], swap.getAlign(),
                                         swap.getSuccessOrdering(), swap.getFailureOrdering(),
                                         swap.getSyncScopeID());
    return {ir.CreateExtractValue(pair, 0)};
  })[0];
  Value* pair = ir.CreateInsertValue(llvm::PoisonValue::get(warpType(swap.getType())), old, 0);
  warp.values.define(&swap, {ir.CreateInsertValue(pair, ir.CreateICmpEQ(old, expected), 1)});
}

}  // namespace

void widenAtomic(WarpBuilder& warp, llvm::Instruction& instruction) {
  if (auto* update = llvm::dyn_cast<AtomicRMWInst>(&instruction)) {
    widenUpdate(warp, *update);
  } else {
    widenSwap(warp, llvm::cast<llvm::AtomicCmpXchgInst>(instruction));
  }
}

}  // namespace anywarp::compiler
