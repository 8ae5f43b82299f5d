// The extensions and features that a profile can have or lack.
#pragma once

#include <set>

#include "entry_points.h"

namespace pretend {

bool isKnownName(std::string_view name);

/// Whether an extension or a feature is known, and neither it nor what it rests on is hidden.
bool offers(std::string_view name);

/// The layer's own, which lavapipe lacks.
inline constexpr std::string_view kPlacedMaps = VK_EXT_MAP_MEMORY_PLACED_EXTENSION_NAME;
inline constexpr std::string_view kFma = VK_KHR_SHADER_FMA_EXTENSION_NAME;

/// Turns what lavapipe has said into what the profile says.
void reportFeatures(VkPhysicalDeviceFeatures2& features);

/// The extensions and features that a device is asked for. Throws the Failure that a driver gives
/// if one is not offered.
std::set<std::string_view> enabledBy(const VkDeviceCreateInfo& info);

}  // namespace pretend
