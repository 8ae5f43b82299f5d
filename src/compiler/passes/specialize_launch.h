// `specialize-launch`: a block's size and integer parameters become constants. It assumes nothing
// that it does not report, and the device compares that with each launch.
#pragma once

#include "compiler/passes/lane_analysis.h"
#include "protocol/specialization.h"

namespace anywarp::compiler {

/// Needs an inlined kernel. Returns what the code now assumes, which leaves out the parameters that
/// only dead code read: a program may never have set those.
KnownLaunch specializeLaunch(llvm::Function& kernel, const KnownLaunch& known);

/// The parameters that are compared or multiplied, or otherwise do more than being passed on.
std::vector<ParameterField> steeringFields(llvm::Function& kernel);

/// Whether those, or the block's size, end a loop or are a stride or a divisor. A test of bounds
/// alone is not worth a compilation.
bool gainsFromSpecializing(llvm::Function& kernel, const LaneAnalysis& analysis);

/// Whether a good part of the kernel runs under masks that depend only on the warp's index.
bool hasFixedMasks(llvm::Function& kernel, const LaneAnalysis& analysis);

}  // namespace anywarp::compiler
