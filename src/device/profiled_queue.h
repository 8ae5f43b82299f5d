#pragma once

#include "device/device.h"

namespace anywarp {

/// A group whose queues time each command on the device's clock, and write it to the journal.
/// Its queues can wait only for those of other such groups.
std::shared_ptr<QueueGroup> profiled(std::shared_ptr<QueueGroup> group);

}  // namespace anywarp
