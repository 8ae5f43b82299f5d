#include "compiler/spirv/lower/shuffle_runs.h"

namespace anywarp::compiler::spirv {

std::vector<ShuffleRun> findShuffleRuns(llvm::BasicBlock& block, uint32_t mostValues) {
  std::vector<ShuffleRun> runs;
  llvm::SmallVector<llvm::Value*> values;  // of the last run, while it may go on
  for (llvm::Instruction& call : block) {
    const std::optional<Intrinsic> intrinsic = intrinsicOf(call);
    if (intrinsic != Intrinsic::Shuffle) {
      values.truncate(intrinsic ? 0 : values.size());
      continue;
    }
    llvm::Value* value = call.getOperand(1);
    if (!llvm::is_contained(values, value)) {
      const auto* source = llvm::dyn_cast<llvm::Instruction>(value);
      if (values.empty() || values.size() == mostValues ||
          (source != nullptr && source->getParent() == &block &&
           !source->comesBefore(runs.back().front().call))) {
        runs.emplace_back();
        values.clear();
      }
      values.push_back(value);
    }
    runs.back().push_back({llvm::cast<llvm::CallInst>(&call),
                           static_cast<uint32_t>(llvm::find(values, value) - values.begin())});
  }
  return runs;
}

}  // namespace anywarp::compiler::spirv
