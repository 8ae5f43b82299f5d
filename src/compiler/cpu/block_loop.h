#pragma once

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {

/// Whether the device must schedule the kernel's warps: it polls, or a barrier counts its arrivals.
bool needsScheduler(llvm::Function& kernel);

/// Turns a cpu::WarpEntry whose only suspensions are whole-block barriers into a cpu::BlockEntry.
/// It runs each warp up to its next barrier, in turn, until all have exited.
llvm::Function* addBlockLoop(llvm::Function& warpEntry, bool suspends, uint32_t frameBytes);

}  // namespace anywarp::compiler
