// Streams over hardware queues. Each busy one has a thread, which turns all the commands that are
// waiting into a batch, so the longer the device takes, the larger the batches become. Work on the
// host and waits for other streams end a batch.
#pragma once

#include <memory>

#include "device/device.h"
#include "device/gpu/migration/managed_memory.h"
#include "device/gpu/migration/mirror.h"
#include "device/gpu/stream/feed.h"
#include "device/gpu/stream/gate.h"

namespace anywarp::gpu {

/// What all the streams of a device share.
struct StreamServices {
  StreamServices(const Channel& channel, Gate& gate, Device* fallback)
      : channel(channel), fallback(fallback), gate(gate) {}

  Channel channel;
  Device* fallback;
  Gate& gate;  // its peers' too
  ManagedMemory managed{channel, gate};
  Mirror mirror{channel};
};

/// Its queues launch GpuKernels, and the fallback's.
std::shared_ptr<QueueGroup> createStreamGroup(StreamServices& services);

}  // namespace anywarp::gpu
