#pragma once

#include "protocol/compilation.h"

namespace anywarp::compiler {

/// Compiles for the warp engine, or for the thread engine if the options or the kernel call for it.
CompiledKernel compileForCpu(const CompileRequest& request);

}  // namespace anywarp::compiler
