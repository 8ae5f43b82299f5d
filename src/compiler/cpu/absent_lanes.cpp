#include "compiler/cpu/absent_lanes.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace anywarp::compiler {
namespace {

using llvm::Value;

bool exchangesValues(const llvm::Instruction& instruction) {
  const auto intrinsic = intrinsicOf(instruction);
  return intrinsic && takesMembers(*intrinsic) && intrinsic != Intrinsic::WarpSync;
}

}  // namespace

void AbsentLanes::start() {
  const BlockOrder& order = warp_.analysis.order();
  for (unsigned block = 0; block < order.size(); ++block) {
    for (llvm::Instruction& call : llvm::make_filter_range(*order.block(block), exchangesValues)) {
      if (parkingPlaces(llvm::cast<llvm::CallInst>(call), block).empty()) {
        continue;
      }
      if (Kind& kind = kinds_.at(*intrinsicOf(call)); kind.missed == nullptr) {
        kind.missed = warp_.variable(warp_.ir.getInt32Ty());
        warp_.ir.CreateStore(warp_.ir.getInt32(0), kind.missed);
      }
    }
  }
}

void AbsentLanes::check(llvm::CallInst& call, unsigned block, ParkedAt parkedAt) {
  llvm::IRBuilderBase& ir = warp_.ir;
  const auto parked = [&]() -> Value* {
    const auto lanes = llvm::map_to_vector(parkingPlaces(call, block), parkedAt);
    return lanes.empty() ? nullptr : warp_.bitsOf(ir.CreateOr(lanes));
  };
  const Intrinsic intrinsic = *intrinsicOf(call);
  if (isBarrier(intrinsic)) {
    if (Value* absent = constantOperand(call, 2) == 0 ? parked() : nullptr) {
      trapIfAny(absent, Trap::DivergentBarrier);
    }
    return;
  }
  const auto found = kinds_.find(intrinsic);
  if (found == kinds_.end() || found->second.missed == nullptr) {
    return;
  }
  Kind& kind = found->second;
  Value* members = call.getOperand(0);
  const auto [lastBlock, lastMembers] =
      std::exchange(kind.lastChecked, {call.getParent(), members});
  if (lastBlock == call.getParent() && lastMembers == members) {
    return;
  }
  Value* missed = ir.CreateLoad(ir.getInt32Ty(), kind.missed);
  trapIfAny(ir.CreateAnd(missed, warp_.bitsOf(warp_.mask)), Trap::AbsentLane);
  if (Value* absent = parked()) {
    ir.CreateStore(ir.CreateOr(missed, ir.CreateAnd(absent, namedBy(members))), kind.missed);
  }
}

llvm::SmallVector<unsigned> AbsentLanes::parkingPlaces(const llvm::CallInst& call, unsigned block) {
  llvm::SmallVector<unsigned> places;
  for (const auto& [target, time] : warp_.analysis.schedule().parked(block)) {
    const auto [kind, isNew] = kinds_.try_emplace(*intrinsicOf(call));
    if (isNew) {
      kind->second.beforeMatch = blocksReaching(
          original_, [&](const llvm::Instruction& other) { return mayMeet(call, other); });
    }
    if (kind->second.beforeMatch.contains(warp_.analysis.order().block(target))) {
      places.push_back(target);
    }
  }
  return places;
}

Value* AbsentLanes::namedBy(Value* members) {
  if (warp_.values.isUniform(members)) {
    return warp_.values.scalar(members);
  }
  Value* each = warp_.values.vector(members);
  return warp_.ir.CreateOrReduce(
      warp_.ir.CreateSelect(warp_.mask, each, llvm::Constant::getNullValue(each->getType())));
}

void AbsentLanes::trapIfAny(Value* bits, Trap trap) {
  llvm::IRBuilderBase& ir = warp_.ir;
  llvm::BasicBlock* passed = warp_.newBlock("checked");
  llvm::BasicBlock* failed = warp_.newBlock("failed");
  ir.CreateCondBr(ir.CreateIsNull(bits), passed, failed);
  ir.SetInsertPoint(failed);
  callIntrinsic(ir, Intrinsic::Trap, ir.getInt32(static_cast<uint32_t>(trap)));
  ir.CreateUnreachable();
  ir.SetInsertPoint(passed);
}

}  // namespace anywarp::compiler
