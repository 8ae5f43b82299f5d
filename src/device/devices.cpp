#include "device/cpu/cpu_device.h"
#include "device/device.h"
#include "support/settings.h"

namespace anywarp {
namespace {

std::vector<Device*> createDevices() {
  const Settings& chosen = settings();
  if (chosen.device != "auto" && chosen.device != "cpu") {
    fail(Status::InvalidSetting, "ANYWARP_DEVICE is '{}'. Use one of: auto, cpu.", chosen.device);
  }
  std::vector<Device*> devices(chosen.deviceCount);
  for (Device*& device : devices) {
    device = cpu::createDevice().release();
  }
  return devices;
}

}  // namespace

std::vector<Device*> openDevices() {
  // Never destroyed: programs call CUDA from their own exit handlers.
  static const auto* const devices = new std::vector<Device*>(createDevices());
  return *devices;
}

}  // namespace anywarp
