// From the integers that the GPUs' passes leave, to pointers in the hardware's address spaces.
#pragma once

#include "compiler/amdgpu/native.h"
#include "compiler/gpu/flatten_pointers.h"

namespace anywarp::compiler::amdgpu {

/// Turns what lowering says of an access in metadata, which LLVM's passes drop, into its alignment.
void alignVectorElements(llvm::Function& function);

struct MemoryPlan {
  MemoryUse use;
  uint32_t staticSharedBytes = 0;
  bool spillsShared = false;
};

/// Gives each access a pointer to global memory, the LDS or the work-item's private memory, and
/// each function a frame for its locals. An atomic operation that does not work across the bus gets
/// a second form, for when gpu::LaunchHeader::locality says that it need not. Breaks
/// kFlatAddresses.
void placeAccesses(llvm::Function& function, const MemoryPlan& plan);

/// Gives atomic accesses and fences the target's scopes. A relaxed load or store may be for the
/// host to see, whatever it says, as `volatile` is; the others are only with `ordersForSystem`.
void scopeAtomics(llvm::Function& function, bool ordersForSystem);

}  // namespace anywarp::compiler::amdgpu
