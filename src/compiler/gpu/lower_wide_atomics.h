#pragma once

#include "compiler/gpu/gpu_ir.h"

namespace anywarp::compiler {

/// Other GPUs have no atomic access of 128 bits, and look-back scans of 64-bit values need them.
/// Each becomes two halves under a sequence lock, which its address chooses among the launch's
/// Counters. Needs flattened pointers, and breaks normalized control flow.
void lowerWideAtomics(llvm::Function& kernel);

}  // namespace anywarp::compiler
