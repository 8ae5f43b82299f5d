// The members of the struct that a call gives.
#pragma once

#include "compiler/ir/expression.h"

namespace anywarp::compiler {

/// Gives the call's users these results instead, and erases it. The builder stands after them.
void replaceResults(llvm::CallInst& call, llvm::ArrayRef<Expr> results);

/// Leaves the call with one user for each result, just after it, and gives those.
llvm::SmallVector<llvm::Value*> separateResults(llvm::CallInst& call);

}  // namespace anywarp::compiler
