// The device's mutex guards all of these.
#pragma once

#include <optional>

#include "entry_points.h"

struct VkSemaphore_T {
  bool isTimeline;
  uint64_t value;  // 0 or 1, if it is binary
};

struct VkFence_T {
  bool isSignalled;
};

struct VkQueryPool_T {
  std::vector<std::optional<uint64_t>> timestamps;
};
