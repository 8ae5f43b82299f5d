// SPIR-V wants nested selections and loops, and a barrier that the whole workgroup reaches.
//
// Blocks are nested as in the dominator tree, in BlockOrder, so threads meet again as early as they
// can. A thread that jumps to a block which does not come next sets that block's flag, and falls
// through to where the flag is tested. Ordinary ifs and loops need no flag.
//
// Where threads may be apart, code that holds a synchronization runs as a *convoy*: every
// invocation goes through it, and takes part in the synchronization, but only those that are
// present run the rest. A loop in a convoy goes on while any thread wants it to. So an exited
// thread holds up no barrier.
#pragma once

#include "compiler/spirv/shader_ir.h"

namespace anywarp::compiler::spirv {

struct Construct {
  llvm::BasicBlock* merge = nullptr;
  llvm::BasicBlock* continuing = nullptr;  // of a loop
};

/// By header.
using Constructs = llvm::DenseMap<const llvm::BasicBlock*, Construct>;

/// `needsWorkgroup` tells the calls that all invocations must make together. Needs normalized
/// control flow, and leaves the blocks in the order that SPIR-V wants. No later pass may change a
/// branch.
Constructs structurize(llvm::Function& kernel,
                       llvm::function_ref<bool(const llvm::Instruction&)> needsWorkgroup);

/// Whether the invocation's thread is really at this synchronization.
Expr isPresentAt(llvm::IRBuilderBase& ir, const llvm::Instruction& site);

}  // namespace anywarp::compiler::spirv
