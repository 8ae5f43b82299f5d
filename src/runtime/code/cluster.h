// The size of a kernel's clusters.
#pragma once

#include <optional>

#include "device/device.h"

namespace anywarp {

class Function;

/// What the kernel was compiled with, or else what its attributes were set to.
std::optional<Dim3> requiredCluster(const Function& function);

/// The most blocks that a cluster of this kernel may have on its device.
uint32_t maxClusterBlocks(const Function& function);

/// The size that a launch gets if it asks for `wanted`. Throws if there can be no such cluster.
std::optional<Dim3> chooseCluster(const Function& function, std::optional<Dim3> wanted);

/// Throws if the kernel needs a size and the launch has none. Attributes may give one until the
/// launch is submitted or its graph instantiated.
void expectClusterSize(const Function& function, const Launch& launch);

}  // namespace anywarp
