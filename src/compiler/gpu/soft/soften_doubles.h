#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// For a GPU without doubles: computes with them in integers, correctly rounded. Afterwards doubles
/// are only moved, selected and cast to bits, so that a back end can hold them in integers. Only
/// copysign and is.fpclass are left, which look at bits. Needs atomic sums of doubles to have
/// become loops, and breaks normalized control flow.
void softenDoubles(llvm::Function& kernel);

}  // namespace anywarp::compiler
