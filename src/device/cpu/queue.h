#pragma once

#include <memory>

#include "device/device.h"

namespace anywarp::cpu {

std::shared_ptr<QueueGroup> createQueueGroup();

/// For a device whose memory the host cannot reach: runs the work on the pool, on copies of its
/// operands, and returns its failure. `copier` carries out a copy at once, on any thread.
std::optional<Error> runStaged(HostWork work, std::function<void(const Copy&)> copier);

}  // namespace anywarp::cpu
