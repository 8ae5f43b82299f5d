#pragma once

#include <optional>
#include <string>
#include <vector>

#include "device/amd/rocr.h"
#include "protocol/amd/targets.h"

namespace anywarp::amd {

/// A GPU, as ROCr describes it.
struct Agent {
  explicit Agent(hsa_agent_t agent);

  /// Unknown if the kernel's driver is too old to tell.
  std::optional<uint64_t> availableBytes() const;
  /// Whether they have one target, and each can reach the other's memory.
  bool isPeerOf(const Agent& other) const;

  hsa_agent_t handle;
  hsa_agent_t host;  // the nearest processor
  std::string targetName;
  const Target* target;  // null if kernels cannot be compiled for it
  std::string product;
  std::string place;  // on the PCI bus
  bool isIntegrated;
  uint32_t computeUnits;
  uint32_t wavesPerSimd;
  uint32_t megahertz;
  uint32_t cacheBytes;
  uint32_t tickNanoseconds;  // of the constant clock

  hsa_amd_memory_pool_t devicePool;    // coarse-grained
  hsa_amd_memory_pool_t hostPool;      // fine-grained
  hsa_amd_memory_pool_t argumentPool;  // on the host too
  uint64_t memoryBytes = 0;
};

/// In ROCr's order. They live as long as the process.
const std::vector<Agent>& agents();

}  // namespace anywarp::amd
