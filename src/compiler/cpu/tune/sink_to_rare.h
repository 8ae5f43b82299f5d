#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// Moves vector arithmetic that only rare blocks use into them. LLVM hoists it out of a loop
/// whatever the odds, and a warp's loop often runs only once or twice. What it moves touches
/// no memory, so only speed depends on those blocks being rare.
void sinkIntoRareBlocks(llvm::Function& function);

}  // namespace anywarp::compiler
