#pragma once

#include "compiler/ir/validate.h"

namespace anywarp::compiler {

/// The portable expansion: turns each matrix product into an operation (see kOperationPrefix) whose
/// body is shuffles and multiply-adds. Each sum runs along k in order, in single precision at
/// least. The other passes know nothing of matrix products, so it comes first.
void expandMatrixProducts(llvm::Module& module);

extern const Form kExpandedMatrixProducts;

}  // namespace anywarp::compiler
