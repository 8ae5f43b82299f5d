// The functions that PTX declares as .extern and expects the driver to supply.
#pragma once

#include "compiler/ir/llvm.h"
#include "ptx/syntax.h"

namespace anywarp::compiler::lowering {

bool isBuiltin(std::string_view name);

/// Gives `function` its body. Throws Error if the declaration has the wrong parameters.
void defineBuiltin(const ptx::Function& declaration, llvm::Function& function);

}  // namespace anywarp::compiler::lowering
