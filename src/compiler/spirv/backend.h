#pragma once

#include "protocol/compilation.h"

namespace anywarp::compiler {

/// The kernel's code is an encoded vulkan::Program.
CompiledKernel compileForVulkan(const CompileRequest& request);

}  // namespace anywarp::compiler
