// `plain-fetches`: tex1Dfetch is mostly a load by another name. Where the texture has just the
// words that the kernel uses, and all lanes are inside it, it becomes that load. Fetches of
// neighbouring texels share one test, so that their loads can merge.
//
// It assumes that a kernel does not write what it fetches, which the ISA leaves undefined.
#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// Before inlining.
void keepPlainFetches(llvm::Module& module);

/// For simplified thread IR. Returns whether it changed anything.
bool loadPlainFetches(llvm::Module& module);

}  // namespace anywarp::compiler
