#pragma once

#include "compiler/gpu/gpu_ir.h"

namespace anywarp::compiler {

/// Gives a function of thread IR its meaning in a cluster of one block, as no GPU runs larger ones.
/// Leaves no Intrinsic::Cluster, and no kClusterBarrier.
void lowerClusters(llvm::Function& function);

}  // namespace anywarp::compiler
