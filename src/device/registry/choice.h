// Which device a program gets.
#pragma once

#include <string>
#include <vector>

#include "device/driver.h"

namespace anywarp {

struct DeviceChoice {
  const Driver* driver = nullptr;
  Adapter adapter;         // tested
  std::string passedOver;  // why `auto` took none of the others that it tried
};

/// The best adapter that the settings allow and that passes its test. Throws Status::InvalidSetting
/// if they name one that cannot be had.
DeviceChoice chooseDevice();

/// Throws what chooseDevice() would, with no more work than that takes.
void checkDeviceChoice();

/// The devices that the program sees. They live as long as the process.
std::vector<Device*> openDevices();

}  // namespace anywarp
