#pragma once

#include "compiler/ir/back_end.h"

namespace anywarp::compiler {

/// The passes and analyses of this folder.
std::span<const LonePass> loneCommonPasses();

}  // namespace anywarp::compiler
