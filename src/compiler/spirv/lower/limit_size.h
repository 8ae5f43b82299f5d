#pragma once

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler::spirv {

/// Drivers inline every call, and need minutes for more. Attention kernels have about 2,000.
constexpr uint64_t kMostBlocks = 16'000;

/// Refuses a kernel that would have more than kMostBlocks once all its calls are inlined. It takes
/// time in proportion to the code as it stands.
void limitSize(const llvm::Function& kernel);

}  // namespace anywarp::compiler::spirv
