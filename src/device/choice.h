// What the command needs to know of devices. Neither function loads a driver into this process.
#pragma once

#include <string>

namespace anywarp {

/// Throws what openDevices() would, if the settings ask for a device that cannot be had.
void checkDeviceChoice();

/// The text of `anywarp devices`.
std::string describeDevices();

}  // namespace anywarp
