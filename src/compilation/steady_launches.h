#pragma once

#include "protocol/specialization.h"

namespace anywarp {

/// A launch that stands for so much of a kernel's time.
struct LaunchSample {
  KnownLaunch values;
  uint64_t nanoseconds = 0;
};

/// Sorts samples, which are in order of time, into kinds. A value counts only if it occurs in both
/// halves of that time: one that does not, such as a step's number, is unlikely to come back.
std::vector<LaunchSample> steadyLaunches(std::span<const LaunchSample> samples);

/// Whether all that `general` knows holds in `particular`.
bool covers(const KnownLaunch& general, const KnownLaunch& particular);

}  // namespace anywarp
