#pragma once

#include "compiler/cpu/resume/bailout_plan.h"
#include "compiler/cpu/target.h"

namespace anywarp::compiler {

/// Copies the kernel's module as it is just before it is vectorized, and makes of the copy the code
/// that a lane runs on the thread engine once its warp has bailed out.
std::unique_ptr<llvm::Module> makeResumedLane(llvm::Function& kernel, const BailoutPlan& plan,
                                              const Target& target);

/// Adds that code to the module, and returns its cpu::ThreadEntry.
llvm::Function* linkResumedLane(llvm::Module& module, std::unique_ptr<llvm::Module> lane);

}  // namespace anywarp::compiler
