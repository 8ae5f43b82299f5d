#pragma once

#include "compiler/gpu/flatten_pointers.h"

namespace anywarp::compiler {

/// Emits a copy of an access for one space of thread IR, and gives its value. An address of shared
/// or local memory has 32 bits.
using AccessInSpace = llvm::function_ref<Expr(Expr address, unsigned space)>;

/// For an access to a generic, global or constant address, whose Provenance is `sources`: emits it
/// for the one space that it can be in, or a branch to a copy for each.
Expr accessBySpace(const llvm::Instruction& access, Expr address, unsigned sources,
                   const MemoryUse& use, AccessInSpace emitCopy);

}  // namespace anywarp::compiler
