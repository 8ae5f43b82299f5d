#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// A soft multiply-add is hundreds of instructions, a math function has dozens of them, and drivers
/// inline every call. So in a kernel with many, each run of a block's sums, products and
/// multiply-adds of doubles becomes a loop around one, which selects its operands by the round.
void rollArithmeticOfDoubles(llvm::Function& kernel);

}  // namespace anywarp::compiler
