#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// Computes the pointers of each gather and scatter right before it. Instruction selection sees one
/// block at a time, and can use 32-bit indices only if it sees them being extended; LLVM's passes
/// move the extension away. So this runs after them.
///
/// lanePointers() makes those indices. The processor takes them as signed, which is not assumed of
/// the kernel's: an unsigned one is moved by 2^31, and its base back.
void keepIndicesNarrow(llvm::Function& function);

}  // namespace anywarp::compiler
