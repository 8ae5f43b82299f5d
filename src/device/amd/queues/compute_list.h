#pragma once

#include <memory>

#include "device/amd/code/code_object.h"
#include "device/amd/queues/queue_pool.h"

namespace anywarp::amd {

/// Commands as AQL packets, of which each waits for the one before. Copies and fills are kernels.
std::unique_ptr<gpu::CommandList> createComputeList(const Card& card, QueuePool& queues,
                                                    const CodeObject& transferKernel);

}  // namespace anywarp::amd
