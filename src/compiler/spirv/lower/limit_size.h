#pragma once

#include "compiler/spirv/shader_ir.h"

namespace anywarp::compiler::spirv {

/// Refuses a kernel that would have so many basic blocks, once all its calls are inlined, that the
/// driver would need minutes for it. It takes time in proportion to the code as it stands.
void limitSize(const llvm::Function& kernel, const Traits& traits);

}  // namespace anywarp::compiler::spirv
