#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// Puts a copy without masks in front of each small inner loop of warp code that lanes leave one by
/// one. The copy runs for as long as all lanes are active, and then hands over to the loop.
/// It assumes nothing: which phi is the mask is a guess, but that one is tested in every round.
void copyFullLoops(llvm::Function& function);

}  // namespace anywarp::compiler
