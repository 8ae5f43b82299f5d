#pragma once

#include "compiler/gpu/gpu_ir.h"

namespace anywarp::compiler {

/// A barrier does not wait for threads that have exited, but it sees what they wrote. So where one
/// arm of a branch writes and exits, and the other goes on to synchronize, this has the first arm
/// lead to the second's start. A target can then run the arms in no other order. Needs normalized
/// control flow, and breaks it. No later pass may thread jumps.
void finishExitsFirst(llvm::Function& kernel);

}  // namespace anywarp::compiler
