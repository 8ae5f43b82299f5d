// How much of the machine this process may use.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace anywarp::cpu {

struct ControlGroupLimits {
  std::optional<uint32_t> cores;
  std::optional<uint64_t> memoryBytes;
};

/// The tightest limits on the groups that `membershipFile` lists and on their ancestors, in either
/// version of the control group hierarchy.
ControlGroupLimits readControlGroupLimits(const std::string& membershipFile = "/proc/self/cgroup",
                                          const std::string& root = "/sys/fs/cgroup");

/// By the affinity mask and the CPU quota.
uint32_t usableCores();

uint64_t usableMemoryBytes();

uint64_t monotonicNanoseconds();

}  // namespace anywarp::cpu
