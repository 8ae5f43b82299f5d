// Tiles as the matrices of SPV_KHR_cooperative_matrix.
//
// Each subgroup holds whole tiles. Where a warp spans several, they all compute the same.
#pragma once

#include "compiler/gpu/matrix/matrix_cores.h"
#include "compiler/spirv/shader_ir.h"

namespace anywarp::compiler::spirv {

/// None where a subgroup holds more than one warp.
MatrixCores matrixCoresOf(const Traits& traits, uint32_t threads);

const TileInstructions& cooperativeMatrices();

/// Whether the instruction loads or stores a tile. Its first operand is then a pointer, and its
/// last the size of the words that this points to, and that the stride counts.
bool isTileAccess(const llvm::Instruction& instruction);
uint32_t wordBytesOf(const llvm::Instruction& tileAccess);

}  // namespace anywarp::compiler::spirv
