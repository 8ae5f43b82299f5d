#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// Gives a source to each element that a stored shuffle leaves open. LLVM 22.1 takes such a store
/// for one of interleaved vectors if the few elements that it has allow that, and then reads where
/// those vectors start from elements that it lacks.
void fillStoredShuffles(llvm::Function& function);

}  // namespace anywarp::compiler
