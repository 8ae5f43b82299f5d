// Each queue has a thread. So one that waits holds up no other, and copies overlap dispatches.
#pragma once

#include "device.h"

namespace pretend {

void startQueues(VkDevice handle, const VkDeviceCreateInfo& info);
void stopQueues(Device& device);

}  // namespace pretend
