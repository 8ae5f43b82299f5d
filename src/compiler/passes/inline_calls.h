#pragma once

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {

/// Inlines calls, and deletes the functions that this leaves unused. A call stays only if it is
/// recursive, if its callee is large, has several callers and does not synchronize, or on request.
void inlineCalls(llvm::Function& kernel);

/// For a function that does not synchronize, and whose calls a later pass replaces.
void keepCallsOf(llvm::Function& function);

bool isRecursive(llvm::Function& kernel);

}  // namespace anywarp::compiler
