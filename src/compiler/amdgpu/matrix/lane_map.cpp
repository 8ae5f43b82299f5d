#include "compiler/amdgpu/matrix/lane_map.h"

namespace anywarp::compiler::amdgpu {

LaneMap::LaneMap(const Waves& waves, llvm::function_ref<int64_t(uint32_t)> numberOf)
    : waves_(&waves), numbers_(llvm::map_range(llvm::seq(waves.target.waveSize), numberOf)) {}

bool LaneMap::isLinear() const {
  return llvm::all_of(llvm::seq<uint32_t>(1, numbers_.size()), [&](uint32_t lane) {
    return numbers_[lane] == numbers_[lane & (lane - 1)] + weightOf(std::countr_zero(lane));
  });
}

Expr LaneMap::emit(llvm::IRBuilderBase& ir) const {
  require(isLinear(), "a lane's place in a matrix follows from its bits");
  // The analyses know that Intrinsic::Lane varies, but not that a work-item's number does.
  Expr lane = compiler::emit(ir, Intrinsic::Lane);
  lane = numbers_.size() > kWarpSize ? lane | (waves_->hardwareLane(ir) & kWarpSize) : lane;
  Expr sum = lane.like(0);
  const unsigned bits = llvm::Log2_32(numbers_.size());
  for (unsigned first = 0, count = 1; first < bits; first += std::exchange(count, 1)) {
    while (first + count < bits && weightOf(first + count) == weightOf(first) * (1 << count)) {
      ++count;
    }
    if (weightOf(first) != 0) {
      sum = sum + ((lane >> first) & ((1U << count) - 1)) * weightOf(first);
    }
  }
  return numbers_[0] != 0 ? sum + numbers_[0] : sum;
}

Expr readLanes(Expr value, const LaneMap& sources) {
  if (llvm::isa<llvm::Constant>(value.get()) ||
      llvm::equal(sources.numbers(), llvm::seq<int64_t>(sources.numbers().size()))) {
    return value.bits();
  }
  const Expr index = sources.emit(value.builder()) << 2;
  Exprs words = split(value.bits(), 32);
  for (Expr& word : words) {
    word = native(id::amdgcn_ds_bpermute, {index, word});
  }
  return join(words);
}

}  // namespace anywarp::compiler::amdgpu
