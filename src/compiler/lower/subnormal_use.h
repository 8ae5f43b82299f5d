#pragma once

#include "ptx/syntax.h"

namespace anywarp::compiler::lowering {

/// What an instruction would make of a processor that takes all subnormals for zero. The greatest
/// of a kernel's instructions is the kernel's.
enum class SubnormalUse : uint8_t { Indifferent, Flushes, Needs };

SubnormalUse subnormalUseOf(const ptx::Instruction& instruction);

}  // namespace anywarp::compiler::lowering
