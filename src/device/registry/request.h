// The meaning of ANYWARP_DEVICE: `auto`, a driver's name, or NAME:N.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "device/driver.h"

namespace anywarp {

struct DeviceRequest {
  const Driver* driver = nullptr;  // null: any
  std::optional<uint32_t> number;

  bool wantsHost() const;
  bool wantsAccelerator() const { return driver != nullptr && !wantsHost(); }
};

/// As it stood at the first successful call. Throws Status::InvalidSetting if the request is bad,
/// or a variable of any driver's.
const DeviceRequest& deviceRequest();

/// The request for exactly this adapter of an accelerator.
std::string spellRequest(const Driver& driver, const Adapter& adapter);

/// The forms that a request can take, for the help: "auto, ... or NAME:N".
std::string describeDeviceRequests();

}  // namespace anywarp
