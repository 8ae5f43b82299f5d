// Instruction selection sees one block at a time, and a few patterns. These put code in its terms,
// and assume nothing. LLVM's passes would undo them, so they come last.
#pragma once

#include "compiler/amdgpu/native.h"

namespace anywarp::compiler::amdgpu {

/// An access can add a lane's offset of 32 bits to a scalar address, if it is widened in its block.
void sinkOffsets(llvm::Function& function);

/// Makes one permutation of bytes of a word that is made of two words' lower or upper halves.
void joinHalves(llvm::Function& function);

}  // namespace anywarp::compiler::amdgpu
