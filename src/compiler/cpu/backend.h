#pragma once

#include "compiler/ir/back_end.h"

namespace anywarp::compiler {

/// Compiles for the warp engine, or for the thread engine if the options or the kernel call for it.
extern const BackEnd kCpuBackEnd;

}  // namespace anywarp::compiler
