#pragma once

#include <span>

#include "device/driver.h"

namespace anywarp {

/// The table in src/device/CMakeLists.txt.
std::span<const Driver* const> drivers();

/// It has one adapter, which always works, and it alone has `--check`, `--deterministic` and
/// `--engine`.
inline const Driver& hostDriver() { return *drivers().front(); }

/// The others, the most preferred first.
inline std::span<const Driver* const> acceleratorDrivers() { return drivers().subspan(1); }

}  // namespace anywarp
