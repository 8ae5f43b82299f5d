#pragma once

#include <deque>

#include "compiler/passes/block_order.h"
#include "compiler/passes/lane_schedule.h"
#include "compiler/passes/shape_rules.h"

namespace anywarp::compiler {

/// The shape of every value and the schedule of every block. Each depends on the other: a varying
/// condition splits the lanes, and a phi where they join again is varying.
///
/// Needs normalized control flow, thread indices in terms of Lane and Warp, and addresses computed
/// as integers, with no allocas.
class LaneAnalysis {
 public:
  /// Without `strides`, a value is either uniform or varying. With them, nothing is assumed of an
  /// index: where it may wrap round, its shape says so.
  explicit LaneAnalysis(llvm::Function& function, bool strides = true);
  LaneAnalysis(const LaneAnalysis&) = delete;
  LaneAnalysis& operator=(const LaneAnalysis&) = delete;
  ~LaneAnalysis() = default;

  const BlockOrder& order() const { return order_; }
  const LaneSchedule& schedule() const { return schedule_; }

  const Shape& shape(const llvm::Value* value) const;
  ShapeRule rule(const llvm::Instruction& arithmetic) const;

  /// Whether at most one lane runs the block, as under `if (threadIdx.x == 0)`.
  bool hasOneLane(unsigned block) const { return oneLane_[block]; }

 private:
  bool visitBlock(unsigned index);
  bool visitPhi(const llvm::PHINode& phi, bool joins);
  Shape shapeOfResult(const llvm::Instruction& instruction) const;
  Shape shapeOfIntrinsic(const llvm::Instruction& call, Intrinsic intrinsic) const;
  bool selectsOneLane(const llvm::BasicBlock& block) const;
  bool assign(const llvm::Value* value, const Shape& shape) const;

  BlockOrder order_;
  LaneSchedule schedule_;
  bool strides_;
  std::vector<bool> oneLane_;
  llvm::DenseMap<const llvm::PHINode*, unsigned> phiChanges_;
  // Constants get their shapes when first asked for.
  mutable llvm::DenseMap<const llvm::Value*, const Shape*> shapes_;
  mutable std::deque<Shape> storage_;
};

/// A module's flag: a local variable has the same address in every thread, as on a GPU. It is 1 if
/// a generic address may be such a one, and otherwise 0.
inline constexpr const char* kSameLocalAddresses = "anywarp.same-local-addresses";

/// Whether threads that give the load one address may still read different memory.
bool mayReadOwnMemory(const llvm::LoadInst& load);

}  // namespace anywarp::compiler
