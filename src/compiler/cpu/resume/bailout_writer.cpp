#include "compiler/cpu/resume/bailout_writer.h"

#include "compiler/cpu/block_context.h"

namespace anywarp::compiler {

using llvm::Value;

void BailoutWriter::start(const BailoutPlan& plan) {
  plan_ = &plan;
  if (plan.mayBailOut()) {
    state_ = warp_.variable(llvm::ArrayType::get(ir_.getInt8Ty(), plan.stateBytes()));
  }
}

void BailoutWriter::leave(const Wait& wait) {
  const BlockOrder& order = warp_.analysis.order();
  WayOut way{ir_.GetInsertBlock()};
  size_t offset = 0;
  const auto addGroup = [&](Value* lanes, llvm::Instruction* start) {
    const BailoutPlan::Point& point = plan_->pointAt(start);
    storeAt(ir_.getInt32(point.number), offset + offsetof(cpu::LaneGroup, point));
    storeAt(warp_.bitsOf(lanes), offset + offsetof(cpu::LaneGroup, lanes));
    offset += sizeof(cpu::LaneGroup);
    way.unstored.insert_range(point.live);
  };
  addGroup(warp_.mask, wait.at);
  for (const auto& [place, time] :
       warp_.analysis.schedule().parked(order.indexOf(wait.at->getParent()))) {
    addGroup(parking_.lanesAt(place), &*order.block(place)->getFirstNonPHIIt());
  }
  storeAt(ir_.getInt32(0), offset + offsetof(cpu::LaneGroup, point));
  ways_.push_back(std::move(way));
}

void BailoutWriter::finish() {
  if (ways_.empty()) {
    return;
  }
  llvm::BasicBlock* handOver = warp_.newBlock("hand.over");
  ir_.SetInsertPoint(handOver);
  callDevice(ir_, offsetof(cpu::Callbacks, bailOut), ir_.getVoidTy(),
             {functionArgument(ir_, kWarpArgument), state_, ir_.getInt32(plan_->stateBytes())});
  warp_.exitKernel();
  join(ways_, handOver);
}

/// Has the ways store their values, and go to `next`.
void BailoutWriter::join(llvm::MutableArrayRef<WayOut> ways, llvm::BasicBlock* next) {
  llvm::SetVector<Value*> common = ways.front().unstored;
  for (const WayOut& way : ways.drop_front()) {
    common.remove_if([&](Value* value) { return !way.unstored.contains(value); });
  }
  llvm::BasicBlock* block = ways.size() == 1 ? ways.front().block : warp_.newBlock("bailouts");
  ir_.SetInsertPoint(block);
  for (Value* value : common) {
    storeValue(value);
  }
  ir_.CreateBr(next);
  if (ways.size() > 1) {
    for (WayOut& way : ways) {
      way.unstored.remove_if([&](Value* value) { return common.contains(value); });
    }
    join(ways.take_front(ways.size() / 2), block);
    join(ways.drop_front(ways.size() / 2), block);
  }
}

/// One vector serves a value's lanes wherever they are: in LCSSA form, nothing that a parked lane
/// needs is computed again before that lane has run.
void BailoutWriter::storeValue(Value* value) {
  if (auto* phi = llvm::dyn_cast<llvm::PHINode>(value)) {
    parking_.definePhi(*phi);
  }
  const BailoutPlan::Slots& slots = plan_->slots().find(value)->second;
  Value* whole = slots[0].uniform ? warp_.values.scalar(value) : warp_.values.vector(value);
  for (const auto [index, slot] : llvm::enumerate(slots)) {
    Value* field = whole->getType()->isStructTy() ? ir_.CreateExtractValue(whole, index) : whole;
    storeAt(ir_.CreateZExt(field, field->getType()->getWithNewType(slot.element)), slot.offset);
  }
}

void BailoutWriter::storeAt(Value* stored, size_t offset) {
  ir_.CreateAlignedStore(stored, ir_.CreateInBoundsPtrAdd(state_, ir_.getInt64(offset)),
                         llvm::Align(1));
}

}  // namespace anywarp::compiler
