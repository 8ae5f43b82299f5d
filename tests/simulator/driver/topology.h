#pragma once

#include <filesystem>

#include "driver/machine.h"

namespace simulator {

/// Writes what KFD shows in /sys/devices/virtual/kfd/kfd/topology.
void writeTopology(const Machine& machine, const std::filesystem::path& folder);

}  // namespace simulator
