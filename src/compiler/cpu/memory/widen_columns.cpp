#include "compiler/cpu/memory/widen_columns.h"

namespace anywarp::compiler {

llvm::Value* loadByColumns(WarpBuilder& warp, llvm::Type* element, const LanePlace& place) {
  constexpr unsigned kRuns = 4;
  constexpr unsigned kRunWords = kWarpSize / kRuns;
  const Shape& shape = warp.values.shape(place.root);
  const auto follows = [&](unsigned lane) {
    return static_cast<uint64_t>(shape.offsets[lane]) - shape.offsets[lane - kRuns] ==
           sizeof(uint32_t);
  };
  if (element->getScalarSizeInBits() != 32 || shape.groupLanes != kWarpSize || shape.wrap ||
      !llvm::all_of(llvm::seq(kRuns, kWarpSize), follows) || !warp.pipeline.enabled("columns")) {
    return nullptr;
  }
  llvm::IRBuilderBase& ir = warp.ir;
  const auto interleaved = [&]() -> WarpBuilder::Results {
    llvm::SmallVector<llvm::Value*> runs;
    for (unsigned lane = 0; lane < kRuns; ++lane) {
      runs.push_back(ir.CreateAlignedLoad(llvm::FixedVectorType::get(element, kRunWords),
                                          pointerOfLane(warp, place, lane), llvm::Align(1)));
    }
    return {
        ir.CreateShuffleVector(joinLanes(ir, runs), llvm::createInterleaveMask(kRunWords, kRuns))};
  };
  const auto gathered = [&]() -> WarpBuilder::Results {
    llvm::Type* type = warpType(element);
    return {ir.CreateMaskedGather(type, lanePointers(warp, place), llvm::Align(1), warp.mask,
                                  llvm::Constant::getNullValue(type))};
  };
  return (warp.allLanesActive() ? interleaved()
                                : warp.branch(warp.all(warp.mask), interleaved, gathered))[0];
}

}  // namespace anywarp::compiler
