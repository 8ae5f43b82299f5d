#include "compiler/cpu/resume/bailout_plan.h"

#include "compiler/cpu/vectorize/warp_types.h"
#include "protocol/cpu_abi.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;

/// For each block in which the value is live, the last instruction that needs it there.
llvm::SmallMapVector<BasicBlock*, Instruction*, 8> lastNeedsOf(Instruction& value) {
  llvm::SmallMapVector<BasicBlock*, Instruction*, 8> needs;
  const auto need = [&](Instruction* user) {
    Instruction*& last = needs[user->getParent()];
    last = last == nullptr || last->comesBefore(user) ? user : last;
  };
  for (const llvm::Use& use : value.uses()) {
    auto* user = llvm::cast<Instruction>(use.getUser());
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
    need(phi != nullptr ? phi->getIncomingBlock(use)->getTerminator() : user);
  }
  for (size_t i = 0; i < needs.size(); ++i) {
    if (BasicBlock* block = (needs.begin() + i)->first; block != value.getParent()) {
      for (BasicBlock* source : llvm::predecessors(block)) {
        need(source->getTerminator());
      }
    }
  }
  return needs;
}

}  // namespace

BailoutPlan::BailoutPlan(const LaneAnalysis& analysis, std::vector<Wait> waits)
    : waits_(std::move(waits)) {
  const BlockOrder& order = analysis.order();
  const auto addPoint = [&](Instruction* start) {
    points_.try_emplace(start, Point{static_cast<uint32_t>(points_.size() + 1)});
  };
  for (const Wait& wait : waits_) {
    waitAt_[wait.at] = &wait;
    if (wait.places.empty()) {
      continue;
    }
    addPoint(wait.at);
    const LaneSchedule::Parked& parked =
        analysis.schedule().parked(order.indexOf(wait.at->getParent()));
    for (const auto& [place, time] : parked) {
      addPoint(&*order.block(place)->getFirstNonPHIIt());
    }
    const size_t groups = parked.size() + 2;  // with the running lanes, and the list's end
    stateBytes_ = std::max<uint32_t>(stateBytes_, groups * sizeof(cpu::LaneGroup));
  }
  if (mayBailOut()) {
    findLiveValues(analysis);
  }
}

void BailoutPlan::findLiveValues(const LaneAnalysis& analysis) {
  llvm::DenseMap<BasicBlock*, llvm::SmallVector<Instruction*, 1>> startsIn;
  for (Instruction* start : llvm::make_first_range(points_)) {
    startsIn[start->getParent()].push_back(start);
  }
  for (Instruction& value : llvm::instructions(*analysis.order().block(0)->getParent())) {
    for (const auto& [block, last] : lastNeedsOf(value)) {
      for (Instruction* start : startsIn.lookup(block)) {
        if (!last->comesBefore(start) && (block != value.getParent() || value.comesBefore(start))) {
          points_[start].live.push_back(&value);
          assignSlots(&value, analysis.shape(&value).isUniform());
        }
      }
    }
  }
}

void BailoutPlan::assignSlots(llvm::Value* value, bool uniform) {
  const auto [entry, isNew] = slots_.try_emplace(value);
  if (!isNew) {
    return;
  }
  llvm::Type* type = value->getType();
  for (llvm::Type* field : type->isStructTy() ? type->subtypes() : llvm::ArrayRef(type)) {
    llvm::Type* element = addressableType(laneType(field));
    entry->second.push_back({stateBytes_, element, uniform});
    stateBytes_ += element->getScalarSizeInBits() / 8 * (uniform ? 1 : kWarpSize);
  }
}

}  // namespace anywarp::compiler
