#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// Makes a thread that spins for very long, or after a fault, give up: a GPU does not promise that
/// what it waits for ever runs. Returns whether any waits on memory that other blocks can write.
/// With `slowMemory` it gives up after fewer rounds. Needs normalized control flow, and breaks it.
bool limitSpinning(llvm::Function& kernel, bool slowMemory);

}  // namespace anywarp::compiler
