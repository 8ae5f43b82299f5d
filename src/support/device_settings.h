#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace anywarp {

enum class DeviceKind { Auto, Cpu, Vulkan };

/// The ANYWARP_* variables that choose and set up a device.
struct DeviceSettings {
  DeviceKind kind = DeviceKind::Auto;
  std::optional<uint32_t> vulkanNumber;
  std::string vulkanLoader = "libvulkan.so.1";
  bool exactFma = false;  // even where the device's own rounds twice

  // Features of a Vulkan device that are left unused.
  bool withoutDoubles = false;
  bool withoutHalves = false;
  bool withoutFloatAtomics = false;
  bool withoutFma = false;
};

/// As readSettings() and settings().
DeviceSettings readDeviceSettings();
const DeviceSettings& deviceSettings();

}  // namespace anywarp
