#pragma once

#include "compiler/gpu/gpu_ir.h"

namespace anywarp::compiler {

/// Replaces each Intrinsic::BarrierVote by a plain barrier and a counter in kScratchArray. Needs
/// barriers that are for the whole block, and breaks normalized control flow.
void countBarrierVotes(llvm::Function& kernel);

}  // namespace anywarp::compiler
