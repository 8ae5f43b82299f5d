#pragma once

#include "compiler/passes/lane_schedule.h"

namespace anywarp::compiler {

/// Which values and branches of warp code are the same in all warps of a block. It is the analysis
/// of lanes one level up: a warp that takes its own way counts as parked.
/// Needs normalized control flow.
class WarpUniformity {
 public:
  explicit WarpUniformity(const BlockOrder& order);

  /// False for an instruction that was added after the analysis.
  bool isCommon(const llvm::Value* value) const;

  /// Whether all warps that have not exited are always at the same suspension, in the same
  /// iteration of every loop.
  bool suspendTogether() const;

  /// Whether, beyond that, no warp exits while another goes on to a suspension.
  bool exitTogether() const;

 private:
  bool differs(const llvm::Instruction& instruction, unsigned block) const;

  const BlockOrder& order_;
  LaneSchedule schedule_;
  llvm::DenseSet<const llvm::Value*> common_;
};

}  // namespace anywarp::compiler
