#pragma once

#include "compiler/spirv/shader_ir.h"

namespace anywarp::compiler::spirv {

/// Takes from each control barrier what it need not do for buffers (gpu/coherence.h). Mesa makes
/// every load coherent that can follow a barrier which makes buffers visible, unless its pointer is
/// NonWritable. Needs lowered synchronizations, and adds no branch.
void narrowBarriers(llvm::Function& kernel);

}  // namespace anywarp::compiler::spirv
