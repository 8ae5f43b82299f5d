// Functions that stay calls: recursive ones, and large ones with several callers.
#pragma once

#include "compiler/amdgpu/native.h"

namespace anywarp::compiler::amdgpu {

/// How much private memory a work-item has for recursion.
inline constexpr uint32_t kStackBytes = 16 << 10;

/// Throws Refusal if a callee waits for other threads, or ends its own: the passes that make those
/// right see only the kernel. Needs normalized control flow.
void checkCalls(llvm::Function& kernel);

/// Traps before a recursive call if the stack has grown beyond kStackBytes and the frames that
/// `use` counts, as the hardware would go on into another wave's. The kernel's descriptor has room
/// for one more round of frames. Returns whether there is any such call.
bool guardStack(llvm::Function& kernel, uint32_t localBytes);

/// A callee cannot return to the kernel's end, so after a trap it ends its wave.
void endWavesAtTraps(llvm::Function& callee);

}  // namespace anywarp::compiler::amdgpu
