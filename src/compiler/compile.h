#pragma once

#include "compiler/ir/back_end.h"

namespace anywarp::compiler {

std::span<const BackEnd* const> backEnds();

/// Compiles one kernel. Every failure that can be caught is in the response.
CompileResponse compile(const CompileRequest& request);

}  // namespace anywarp::compiler
