#pragma once

#include "compiler/gpu/gpu_ir.h"

namespace anywarp::compiler {

/// Replaces the services that copy or clear in bulk by loops over words, which the asking thread
/// runs. Takes and leaves thread IR. Refuses reductions, masked copies and tensors.
void expandBulkCopies(llvm::Function& function);

}  // namespace anywarp::compiler
