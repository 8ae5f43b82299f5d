#pragma once

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {

/// Adds a site, with the builder's debug location as its place, and calls Service::Check for it.
/// The arguments are integers, floats or generic pointers; null is 0.
llvm::CallInst* callCheck(llvm::IRBuilderBase& builder, CheckTable& table, CheckSite site,
                          llvm::ArrayRef<llvm::Value*> arguments = {});

}  // namespace anywarp::compiler
