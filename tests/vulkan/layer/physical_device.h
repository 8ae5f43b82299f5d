#pragma once

#include "profile.h"

namespace pretend {

/// Finds the commands of physical devices in the layer below.
void connectInstance(VkInstance instance, PFN_vkGetInstanceProcAddr find);

/// The profile's, less sparse binding if that is hidden.
std::vector<QueueFamily> queueFamilies();

uint32_t mostSharedBytes();

}  // namespace pretend
