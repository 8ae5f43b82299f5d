#pragma once

#include "compiler/ir/pipeline.h"

namespace anywarp::compiler {

/// Leaves only the kernel, so that each access can be traced to its space. Refuses a recursive one.
/// Needs registers promoted.
void inlineEverything(const Pipeline& pipeline, llvm::Function& kernel);

}  // namespace anywarp::compiler
