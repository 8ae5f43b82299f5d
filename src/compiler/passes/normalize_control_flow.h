#pragma once

#include "compiler/ir/thread_ir.h"
#include "compiler/ir/validate.h"

namespace anywarp::compiler {

/// Leaves every function with only two-way branches, at most one return, and reducible loops in
/// LCSSA form, each with a preheader, one latch and exits of its own. In the kernel, Exit becomes a
/// return. No block ends in `unreachable`: it traps, and then returns. A branch to a
/// trap is taken on Intrinsic::AnyLane, and the lanes that do not fail there return.
void normalizeControlFlow(llvm::Function& kernel);

extern const Form kNormalizedControlFlow;

/// Restores that form after other passes. It also leaves no critical edge.
void normalizeLoops(llvm::Module& module);

}  // namespace anywarp::compiler
