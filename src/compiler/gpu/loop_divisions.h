#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// Makes a loop of each division of 64 bits whose divisor is no constant, with a round for each bit
/// of the quotient. GPUs have no such instruction, and Mesa unrolls all 64 rounds, in about 500
/// instructions that seldom run: nvcc takes a shorter way for numbers of 32 bits.
void loopDivisions(llvm::Function& kernel);

}  // namespace anywarp::compiler
