// How a kernel tells the host of its output and its faults.
#pragma once

#include "compiler/gpu/flatten_pointers.h"

namespace anywarp::compiler {

/// Emits a reading of the device's clock, in nanoseconds.
using ClockReader = llvm::function_ref<Expr(llvm::IRBuilderBase&)>;

/// Refuses what no kernel on a GPU can do, and writes printf and assertions to the report. Needs
/// flattened pointers, and comes before indices are lowered. Returns whether the kernel prints.
/// With MemoryUse::hasCalls, it may read all of Message::values beyond a function's locals.
bool lowerServices(llvm::Function& kernel, const MemoryUse& use, ClockReader readClock);

/// Replaces Intrinsic::AnyLane by its operand: a thread that fails stops alone, and the others go
/// on.
void askEachLaneAlone(llvm::Function& kernel);

/// Of the gpu::Report.
Expr reportAddress(llvm::IRBuilderBase& ir);

/// Records a fault, unless there was one before. The thread goes on.
void reportFault(llvm::IRBuilderBase& ir, Trap trap);

}  // namespace anywarp::compiler
