// The callbacks that both engines use. They run on the kernel stack.
#pragma once

#include "protocol/cpu_abi.h"

namespace anywarp::cpu {

uint64_t serveKernel(Block* block, uint32_t thread, Service service, const uint64_t* arguments);
void trapKernel(Block* block, Trap trap);

/// The heap behind malloc in kernels. Returns 0 if there is no room.
uint64_t allocateForKernel(uint64_t bytes, uint64_t alignment);
/// Throws Error for an address that is not 0 and not allocated.
void freeForKernel(uint64_t address);

}  // namespace anywarp::cpu
