#pragma once

#include "compiler/ir/back_end.h"

namespace anywarp::compiler {

/// The passes and analyses of this folder, for the processor in Settings::cpu.
std::span<const LonePass> loneCpuPasses();

}  // namespace anywarp::compiler
