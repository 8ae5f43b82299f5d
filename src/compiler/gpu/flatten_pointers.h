#pragma once

#include "compiler/gpu/gpu_ir.h"

namespace anywarp::compiler {

/// Of the local array. It is not 0, as a loop that walks backwards ends at an address before it.
inline constexpr uint32_t kFirstLocalAddress = 1 << 28;
/// Of what Intrinsic::LocalBase gives.
inline constexpr llvm::Align kFrameAlignment = llvm::Align::Constant<16>();

/// What a kernel's addresses can refer to.
struct MemoryUse {
  uint32_t localBytes = 0;
  uint32_t variables = 0;
  bool genericShared = false;  // a generic address may be one of shared memory
  bool genericLocal = false;
  bool hasCalls = false;  // each function's locals start at Intrinsic::LocalBase
};

/// Computes all addresses as integers, in callees too. Locals become offsets in one array,
/// variables and parameters become words of the launch's record, and a generic address tells its
/// space by its upper half.
MemoryUse flattenPointers(llvm::Function& kernel);

/// Whether a generic address lies in the space that starts at `base`.
Expr liesAt(Expr address, uint64_t base);

}  // namespace anywarp::compiler
