#pragma once

#include "compiler/gpu/matrix/matrix_cores.h"

namespace anywarp::compiler {

/// Leaves only the matrix products that the cores have, and gives the others their portable
/// expansion. One that differs only in its sums, as by saturating, becomes one of theirs with some
/// arithmetic around it. If none is left, loads of rows are expanded too.
void chooseMatrixProducts(llvm::Module& module, const MatrixCores& cores);

}  // namespace anywarp::compiler
