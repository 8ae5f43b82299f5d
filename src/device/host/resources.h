// How much of the machine this process may use.
#pragma once

#include <sched.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace anywarp::host {

struct ControlGroupLimits {
  std::optional<uint32_t> cores;
  std::optional<uint64_t> memoryBytes;
  std::optional<uint64_t> availableBytes;  // of that, what is unused or only a cache of files
};

/// The tightest limits on the groups that `membershipFile` lists and on their ancestors, in either
/// version of the control group hierarchy.
ControlGroupLimits readControlGroupLimits(const std::string& membershipFile = "/proc/self/cgroup",
                                          const std::string& root = "/sys/fs/cgroup");

using Affinity = std::array<cpu_set_t, 8>;  // one set holds only 1024 processors
std::optional<Affinity> affinityOfThread();

/// By the affinity mask and the CPU quota.
uint32_t usableCores();

/// By the machine, the control groups and `ulimit -v`.
uint64_t usableMemoryBytes();

/// What more could be touched now without swapping, by the machine and the control groups.
uint64_t availableMemoryBytes();
/// What is backed by pages, of this process's private memory and of its shared memory.
uint64_t residentPrivateBytes();
uint64_t residentSharedBytes();

/// `ulimit -v`, as it stood at the first call.
std::optional<uint64_t> addressSpaceLimit();
/// What that limit still allows the process to map.
uint64_t addressSpaceLeft();

uint64_t monotonicNanoseconds();

}  // namespace anywarp::host
