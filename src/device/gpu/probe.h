// A vendor's driver is slow to load and may crash or hang. So another process, anywarp-probe, finds
// out which devices it has and whether they work, and the kernel cache keeps the answers.
#pragma once

#include <optional>
#include <span>

#include "device/gpu/gpu_driver.h"

namespace anywarp::gpu {

Survey probeAdapters(const GpuDriver& driver);

/// Returns a surveyed adapter as GpuDriver::selfTest() leaves it, or with why that did not end.
Adapter probeSelfTest(const GpuDriver& driver, Adapter adapter);

/// As Driver::speedAgainstHost(). It is unknown if the measurement fails.
std::optional<double> probeSpeed(const GpuDriver& driver, const Adapter& adapter);

/// The probe's side: answers one request, about one of these drivers, of which the first is the
/// host's. It is started and spoken to
/// as the compiler is. Returns false if its client has gone.
bool serveProbe(std::span<const Driver* const> drivers);

}  // namespace anywarp::gpu
