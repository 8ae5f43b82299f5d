#pragma once

#include "compiler/gpu/matrix/matrix_cores.h"

namespace anywarp::compiler {

/// Has the cores do every matrix product, and expands the loads of rows that are still needed.
/// Needs chooseMatrixProducts() and what LaneAnalysis needs, and changes no branch. It uses words
/// of kScratchArray from `firstWord` on, a multiple of 4, and returns the first that it does not.
uint32_t tileMatrixProducts(llvm::Function& kernel, const MatrixCores& cores,
                            const TileInstructions& target, uint32_t firstWord);

}  // namespace anywarp::compiler
