#pragma once

#include "protocol/compilation.h"

namespace anywarp::compiler {

/// Compiles one kernel. Every failure that can be caught is in the response.
CompileResponse compile(const CompileRequest& request);

}  // namespace anywarp::compiler
