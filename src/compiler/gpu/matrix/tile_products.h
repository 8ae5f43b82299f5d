#pragma once

#include "compiler/gpu/matrix/tile_exchange.h"
#include "compiler/passes/lane_analysis.h"

namespace anywarp::compiler {

/// Has the cores do every matrix product, and expands the loads of rows that are still needed.
/// Needs chooseMatrixProducts(), and changes no branch.
void tileMatrixProducts(const LaneAnalysis& analysis, const MatrixCores& cores,
                        TileExchange& target);

/// The same through memory. It uses words of kScratchArray from `firstWord` on, a multiple of 4,
/// and returns the first that it does not.
uint32_t tileMatrixProducts(llvm::Function& kernel, const MatrixCores& cores,
                            const TileInstructions& target, uint32_t firstWord);

}  // namespace anywarp::compiler
