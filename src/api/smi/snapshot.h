// All that NVML says at one time. Every report is made from it.
#pragma once

#include <nvml.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace anywarp::smi {

struct Process {
  unsigned id = 0;
  std::string name;
  uint64_t memoryBytes = 0;
};

struct Gpu {
  unsigned index = 0;
  std::string name;
  std::string uuid;
  nvmlPciInfo_t pci{};
  std::string capability;
  nvmlMemory_t memory{};
  unsigned megahertz = 0;
  std::optional<nvmlUtilization_t> utilization;
  std::vector<Process> processes;
};

struct Snapshot {
  std::chrono::system_clock::time_point time;
  std::string driverVersion;
  std::string cudaVersion;
  unsigned deviceCount = 0;
  std::vector<Gpu> gpus;

  /// Takes a pattern of strftime's.
  std::string localTime(const char* pattern = "%a %b %e %H:%M:%S %Y") const;
};

/// Of the devices named by index, UUID or PCI address, or of all if none is. Throws
/// Status::NotFound.
Snapshot takeSnapshot(const std::vector<std::string>& names);

}  // namespace anywarp::smi
