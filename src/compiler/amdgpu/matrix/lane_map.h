#pragma once

#include "compiler/amdgpu/waves.h"

namespace anywarp::compiler::amdgpu {

/// A number for each lane of a wave that holds one warp.
class LaneMap {
 public:
  LaneMap(const Waves& waves, llvm::function_ref<int64_t(uint32_t)> numberOf);

  llvm::ArrayRef<int64_t> numbers() const { return numbers_; }
  /// Whether each bit of the lane adds its own amount.
  bool isLinear() const;
  /// It must be.
  Expr emit(llvm::IRBuilderBase& ir) const;

  bool operator==(const LaneMap& other) const { return numbers_ == other.numbers_; }
  bool operator<(const LaneMap& other) const { return numbers_ < other.numbers_; }

 private:
  int64_t weightOf(unsigned bit) const { return numbers_[1U << bit] - numbers_[0]; }

  const Waves* waves_;
  llvm::SmallVector<int64_t, 0> numbers_;
};

/// What a value of 32 or 64 bits is in the lanes that `sources` names, as an integer.
Expr readLanes(Expr value, const LaneMap& sources);

}  // namespace anywarp::compiler::amdgpu
