#pragma once

#include <string>

namespace anywarp::amd {

/// The variables of this device. docs/settings.md describes them for users.
struct AmdSettings {
  std::string rocr;         // empty unless the user names one
  bool exactHalves = true;  // even where matrix instructions take subnormal ones for zero
};

/// As they stood at the first successful call. Throws Status::InvalidSetting, naming the variable.
const AmdSettings& amdSettings();

}  // namespace anywarp::amd
