#pragma once

#include "compiler/passes/lane_schedule.h"

namespace anywarp::compiler {

/// Where the threads of a whole block may be apart, if they always run the earliest block that
/// any of them waits at. It is what LaneAnalysis finds for a warp. Needs normalized control flow.
class GroupAnalysis {
 public:
  explicit GroupAnalysis(llvm::Function& kernel);
  GroupAnalysis(const GroupAnalysis&) = delete;
  GroupAnalysis& operator=(const GroupAnalysis&) = delete;
  ~GroupAnalysis() = default;

  const BlockOrder& order() const { return order_; }
  const LaneSchedule& schedule() const { return schedule_; }

 private:
  bool varies(const llvm::Instruction& instruction, unsigned block) const;

  BlockOrder order_;
  LaneSchedule schedule_;
  llvm::DenseSet<const llvm::Value*> varying_;
};

}  // namespace anywarp::compiler
