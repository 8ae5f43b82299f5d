// What each process uses of its devices, for monitors in other processes. The record is a file in
// memory, which they find among the process's descriptors, so it ends with the process.
#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <vector>

#include "device/device.h"

namespace anywarp {

/// Call it once, with all of the process's devices, before any of them is used.
void publishUsageOf(std::span<Device* const> devices);

void countContexts(int deviceIndex, int change);

/// Counts memory as the process's, for as long as it lives.
class MemoryCharge {
 public:
  MemoryCharge(const Device& device, uint64_t bytes);
  MemoryCharge(const MemoryCharge&) = delete;
  MemoryCharge& operator=(const MemoryCharge&) = delete;
  ~MemoryCharge();

 private:
  size_t slot_;
  uint64_t bytes_;
};

enum class WorkKind { Computation, Transfer };

/// The process has work outstanding, for as long as this lives.
class BusyPeriod {
 public:
  explicit BusyPeriod(WorkKind kind);
  BusyPeriod(const BusyPeriod&) = delete;
  BusyPeriod& operator=(const BusyPeriod&) = delete;
  ~BusyPeriod();

 private:
  WorkKind kind_;
};

/// Whether there was work at each hundredth of the last second. So its count is a percentage.
using BusyMoments = std::bitset<100>;

struct ProcessUsage {
  uint32_t process = 0;
  bool hasContext = false;
  uint64_t memoryBytes = 0;
  BusyMoments computing;
  BusyMoments transferring;
};

/// That of one of our devices, by the processes that have the same one and that we may inspect.
std::vector<ProcessUsage> usageOf(std::span<Device* const> devices, int index);

}  // namespace anywarp
