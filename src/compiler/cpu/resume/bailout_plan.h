// A warp *bails out* when its running lanes cannot go on without parked ones: it writes down where
// each lane stands and what it holds, and its lanes finish on the thread engine, each from its own
// place. So warp code needs no proof that its lanes meet, or that its loops end; only a test.
#pragma once

#include "compiler/passes/forward_progress.h"

namespace anywarp::compiler {

/// What warp code and the code for its lanes agree on. The state that passes between them starts
/// with a list of cpu::LaneGroup, and goes on with a slot for each value.
class BailoutPlan {
 public:
  struct Point {
    uint32_t number = 0;
    llvm::SmallVector<llvm::Value*, 0> live;
  };

  /// A field of a value, with one element if it is uniform, and otherwise one for each lane.
  struct Slot {
    uint32_t offset = 0;
    llvm::Type* element = nullptr;
    bool uniform = false;
  };
  using Slots = llvm::SmallVector<Slot, 1>;

  BailoutPlan(const LaneAnalysis& analysis, std::vector<Wait> waits);

  llvm::ArrayRef<Wait> waits() const { return waits_; }
  bool mayBailOut() const { return !points_.empty(); }
  const Wait* waitAt(const llvm::Instruction& instruction) const {
    return waitAt_.lookup(&instruction);
  }

  /// By the instruction that lanes resume at: a wait, or the first after the phis of a block.
  const llvm::MapVector<llvm::Instruction*, Point>& points() const { return points_; }
  const Point& pointAt(llvm::Instruction* start) const { return points_.find(start)->second; }

  const llvm::MapVector<llvm::Value*, Slots>& slots() const { return slots_; }
  uint32_t stateBytes() const { return stateBytes_; }

 private:
  void findLiveValues(const LaneAnalysis& analysis);
  void assignSlots(llvm::Value* value, bool uniform);

  std::vector<Wait> waits_;
  llvm::DenseMap<const llvm::Instruction*, const Wait*> waitAt_;
  llvm::MapVector<llvm::Instruction*, Point> points_;
  llvm::MapVector<llvm::Value*, Slots> slots_;
  uint32_t stateBytes_ = 0;
};

}  // namespace anywarp::compiler
