// Other GPUs allow a misaligned access or leave it undefined, and arrays of words would round it.
// NVIDIA's processors fail the kernel, and so does this.
//
// Most addresses are aligned if the parameters are, which the host can see at the launch: their
// checks stand behind LaunchCase::OddParameters, and are mostly dropped. For the rest, a thread
// gathers the low bits that should be zero, and looks at them once, as it ends.
#pragma once

#include <vector>

#include "compiler/gpu/gpu_ir.h"

namespace anywarp::compiler {

/// Needs flattened pointers, and breaks normalized control flow. Returns, for each word of the
/// launch's record, the bits that would make an address misaligned.
std::vector<uint32_t> checkAlignment(llvm::Function& kernel);

}  // namespace anywarp::compiler
