#pragma once

#include <string>

#include "protocol/vulkan/abi.h"

namespace anywarp::vulkan {

/// The ANYWARP_VULKAN_* variables. docs/settings.md describes them for users.
struct VulkanSettings {
  std::string loader = "libvulkan.so.1";
  bool exactFma = true;  // even where the device's own rounds twice

  // Features of the device that are left unused.
  bool withoutDoubles = false;
  bool withoutHalves = false;
  bool withoutFloatAtomics = false;
  bool withoutFma = false;
  bool withoutSharing = false;
};

/// As they stood at the first successful call. Throws Status::InvalidSetting, naming the variable.
const VulkanSettings& vulkanSettings();

/// Takes away the features that the settings leave unused.
void applySettings(Traits& traits);

}  // namespace anywarp::vulkan
