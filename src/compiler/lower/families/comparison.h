#pragma once

#include "compiler/lower/site.h"

namespace anywarp::compiler::lowering {

/// Takes the modifier, such as .lt, that says how values of `type` are compared (ISA 9.3.1).
llvm::CmpInst::Predicate takeComparison(Site& site, Type type);

}  // namespace anywarp::compiler::lowering
