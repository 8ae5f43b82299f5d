// `flush-mode`: the processor takes subnormal floats for zero, so that .ftz costs nothing.
//
// It assumes that no instruction of the kernel computes with subnormals
// (ThreadModule::onlyFlushes). Instructions that only move bits may still carry them, so two things
// must not happen: a move must not become arithmetic, and arithmetic that was left to flush must
// not be folded into a move.
#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// Says that the processor will flush what goes into and comes out of its sums, products and
/// comparisons of floats, so that dropFlushes() can leave those to it.
void assumeFlushingProcessor(llvm::Module& module);

/// Tells LLVM the same of a function that is added to the module later.
void adoptFlushMode(llvm::Function& function);

bool isFlushedByProcessor(const llvm::Value& value);

/// Stands in for the flush of a result that the processor flushes, for as long as LLVM's passes may
/// fold the operation away, as they do x * 1.
llvm::Value* deferFlush(llvm::Instruction& flush);
bool isDeferredFlush(const llvm::Value& value);

/// After those passes: drops each deferred flush whose operation is still there, and writes out the
/// others.
void settleFlushes(llvm::Function& function);

/// Keeps instruction selection from making `x < y ? x : y` a minimum, which would flush. The
/// comparison's operands go through `veil`, an intrinsic that changes no comparison.
void keepSelectsExact(llvm::Function& function,
                      llvm::Intrinsic::ID veil = llvm::Intrinsic::arithmetic_fence);

}  // namespace anywarp::compiler
