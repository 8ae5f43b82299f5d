#pragma once

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {

/// Puts guards around each .local variable, and tells the device when it starts and ends its life.
/// Runs straight after lowering, before any variable is promoted or inlined.
void watchLocals(llvm::Function& function, CheckTable& table);

}  // namespace anywarp::compiler
