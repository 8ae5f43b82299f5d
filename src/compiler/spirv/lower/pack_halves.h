#pragma once

#include "compiler/spirv/shader_ir.h"

namespace anywarp::compiler::spirv {

/// Makes a word that is joined from two halves out of a vector. A driver can then have each half
/// written in place, where shifts and masks cost it three more instructions.
void packHalves(llvm::Function& kernel);

}  // namespace anywarp::compiler::spirv
