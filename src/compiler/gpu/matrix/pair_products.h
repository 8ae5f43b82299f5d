#pragma once

#include "compiler/gpu/matrix/matrix_cores.h"

namespace anywarp::compiler {

/// mma has 8 columns, and the tiles of most GPUs have 16. So two products in one block that have
/// the same A become one of twice the columns, unless one needs the other. It also leaves the
/// results of each matrix operation as scalars, from just after the call on.
void pairMatrixProducts(llvm::Function& kernel, const MatrixCores& cores);

}  // namespace anywarp::compiler
