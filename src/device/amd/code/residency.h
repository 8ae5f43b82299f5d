// A multiprocessor is what holds a workgroup, and has four SIMDs: a compute unit on GCN and CDNA,
// and on RDNA a workgroup processor, which is two of them.
#pragma once

#include <cstdint>

#include "device/amd/agent.h"
#include "device/amd/code/code_object.h"

namespace anywarp::amd {

uint32_t multiprocessorsOf(const Agent& agent);
/// The most workgroups on one, whatever the kernel.
uint32_t mostWorkgroupsOf(const Agent& agent);

/// How many of a kernel's workgroups one is sure to hold. At least 1.
uint32_t residentWorkgroups(const Agent& agent, const Descriptor& kernel, uint32_t workItems,
                            uint32_t ldsBytes, bool usesScratch);

}  // namespace anywarp::amd
