// Streams over a hardware queue. Each busy one has a thread, which turns all the commands that are
// waiting into one batch, so the longer the device takes, the larger the batches become. Work on
// the host and waits for other streams end a batch.
#pragma once

#include <memory>

#include "device/device.h"
#include "device/gpu/batch.h"

namespace anywarp::gpu {

/// Its queues launch only GpuKernels.
std::shared_ptr<QueueGroup> createStreamGroup(BatchPool& batches);

}  // namespace anywarp::gpu
