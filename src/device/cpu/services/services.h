// The callbacks that both engines use. They run on the kernel stack.
#pragma once

#include "protocol/cpu_abi.h"

namespace anywarp::cpu {

uint64_t serveKernel(Block* block, uint32_t thread, Service service, const uint64_t* arguments);
void trapKernel(Block* block, Trap trap);

}  // namespace anywarp::cpu
