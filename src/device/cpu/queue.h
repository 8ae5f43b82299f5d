#pragma once

#include <memory>

#include "device/device.h"

namespace anywarp::cpu {

std::shared_ptr<QueueGroup> createQueueGroup();

}  // namespace anywarp::cpu
