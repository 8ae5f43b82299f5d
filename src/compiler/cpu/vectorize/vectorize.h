#pragma once

#include <map>

#include "compiler/cpu/resume/bailout_plan.h"
#include "compiler/cpu/target.h"
#include "compiler/ir/pipeline.h"
#include "compiler/passes/lane_analysis.h"

namespace anywarp::compiler {

struct VectorizeOptions {
  bool fullWarps = false;        // every warp starts with all of its lanes
  bool deviceSchedules = false;  // the kernel has the form cpu::KernelForm::Warp
  const BailoutPlan* bailouts = nullptr;
};

using Analyses = llvm::MapVector<llvm::Function*, std::unique_ptr<LaneAnalysis>>;

/// Replaces every function with one that runs a warp, and returns the kernel's. They still call
/// Suspend, and the intrinsics for the block's constants. After the WarpArguments, the kernel takes
/// the KernelArguments; any other function takes a mask, and then its own arguments as vectors.
llvm::Function* vectorize(const Pipeline& pipeline, llvm::Function& kernel, Analyses analyses,
                          const Target& target, const VectorizeOptions& options);

}  // namespace anywarp::compiler
