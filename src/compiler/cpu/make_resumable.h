#pragma once

#include "compiler/ir/pipeline.h"

namespace anywarp::compiler {

/// Makes a cpu::WarpEntry return at each Suspend, and go on from there when it is next called. Once
/// it has exited, calling it does nothing. Values that live across a Suspend go into the frame,
/// from `usedBytes` on. Returns the frame's size.
uint32_t makeResumable(const Pipeline& pipeline, llvm::Function& function, uint32_t usedBytes);

}  // namespace anywarp::compiler
