#pragma once

#include "compiler/gpu/gpu_ir.h"

namespace anywarp::compiler {

/// Replaces the services Malloc and Free by an allocator on gpu::LaunchHeader::heap. It comes after
/// the passes that look for spin loops, and breaks normalized control flow. No later pass may
/// thread jumps.
void lowerHeap(llvm::Function& function);

}  // namespace anywarp::compiler
