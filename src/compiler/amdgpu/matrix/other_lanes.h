#pragma once

#include "compiler/amdgpu/matrix/lane_map.h"
#include "compiler/passes/lane_analysis.h"

namespace anywarp::compiler::amdgpu {

/// What addresses are in other lanes. In a loop it repeats their arithmetic, so that lanes exchange
/// only what is computed before the loop. Nor do they exchange what a few operations make of the
/// lane's number.
class OtherLanes {
 public:
  using Values = llvm::SmallVector<llvm::Value*, 4>;

  /// Each lane wants one of several values, as it is in some lane.
  struct Wish {
    LaneMap choices;
    LaneMap sources;

    bool operator==(const Wish&) const = default;
    bool operator<(const Wish& other) const {
      return std::tie(choices, sources) < std::tie(other.choices, other.sources);
    }
  };

  /// `gatherWarp` is told of each place where lanes exchange a value.
  OtherLanes(const LaneAnalysis& analysis, std::function<void(llvm::IRBuilderBase&)> gatherWarp)
      : analysis_(analysis), gatherWarp_(std::move(gatherWarp)) {}

  /// The whole warp must come to the builder's position.
  Expr pick(llvm::IRBuilderBase& ir, const Values& values, const Wish& wish, unsigned depth = 0);

  /// How much more the value is in `to` than in `from`, if that is one constant for all lanes.
  std::optional<int64_t> distance(llvm::Value* value, const LaneMap& from, const LaneMap& to) const;

  bool runsWholeWarps(const llvm::BasicBlock* block) const;

 private:
  bool isInLoop(const llvm::Value* value) const;
  bool followsFromLane(llvm::Value* value) const;
  std::optional<Expr> repeatArithmetic(llvm::IRBuilderBase& ir, const Values& values,
                                       const Wish& wish, unsigned depth);
  llvm::Value* repeatPhis(const Values& values, const Wish& wish, unsigned depth);
  Expr exchange(llvm::IRBuilderBase& ir, llvm::Value* value, const LaneMap& sources);

  const LaneAnalysis& analysis_;
  std::function<void(llvm::IRBuilderBase&)> gatherWarp_;
  std::map<std::pair<Values, Wish>, llvm::Value*> phis_;
  std::map<std::pair<llvm::Value*, LaneMap>, llvm::Value*> exchanged_;
};

}  // namespace anywarp::compiler::amdgpu
