#pragma once

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {

/// In code for one thread, its index in the block follows the block itself.
inline constexpr unsigned kThreadArgument = 1;

/// Puts a Yield before each atomic load or store, as a volatile one is, that may be to shared
/// memory. Older code counts on a warp's lanes making those in step.
void takeTurnsAtVolatileAccesses(llvm::Function& function);

/// Makes the kernel a cpu::ThreadEntry: plain scalar code that asks the device's scheduler for all
/// that involves other threads. Needs flat addresses and normalized control flow.
llvm::Function* makeThreadForm(llvm::Function& kernel);

}  // namespace anywarp::compiler
