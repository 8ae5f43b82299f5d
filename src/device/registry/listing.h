// What the command tells of devices. Nothing here loads a vendor's library into this process.
#pragma once

#include <string>
#include <vector>

namespace anywarp {

/// The text of `anywarp devices`.
std::string describeDevices();

/// NAME:N for each adapter that works, apart from the host. None if the settings ask for the host.
std::vector<std::string> workingAccelerators();

}  // namespace anywarp
