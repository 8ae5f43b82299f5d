#pragma once

#include "device/cpu/launch/running_block.h"
#include "protocol/bulk_copy.h"

namespace anywarp::cpu {

/// Service::CopyTensor. Throws Error for a map that is none, or does not go with the access.
uint32_t copyTensor(const RunningBlock& block, uint32_t thread, Address map, Address box,
                    const TensorAccess& access);

}  // namespace anywarp::cpu
