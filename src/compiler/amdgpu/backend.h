#pragma once

#include "compiler/ir/back_end.h"

namespace anywarp::compiler {

/// Its kernels' code is an encoded amd::Program.
extern const BackEnd kAmdgpuBackEnd;

}  // namespace anywarp::compiler
