#pragma once

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {

/// Inlines calls, and deletes the functions that this leaves unused. A call stays only if it is
/// recursive, or if its callee is large, has several callers and does not synchronize.
void inlineCalls(llvm::Function& kernel);

bool isRecursive(llvm::Function& kernel);

}  // namespace anywarp::compiler
