#pragma once

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler::spirv {

/// An unrolled copy with a bounds check is a row of branches on one condition, each around a load,
/// with a store to shared memory after it. A driver keeps those branches, and so waits for each
/// load before it starts the next. This moves the loads under the first branch, up to 64 bytes of
/// them. It must come before simplify(), which copies such stores into the arms. It assumes
/// nothing: a load passes only what cannot change its result or keep it from running.
void mergeGuardedLoads(llvm::Function& kernel);

}  // namespace anywarp::compiler::spirv
