#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "device/device.h"
#include "protocol/checks.h"
#include "protocol/cpu_abi.h"

namespace anywarp::cpu {

struct CpuKernel : Kernel {
  KernelDescriptor descriptor{};
  uint32_t staticSharedBytes = 0;
  std::optional<CheckTable> checks;
  mutable std::atomic_flag hasBailedOut;

  /// A draft's final code takes over between blocks.
  const CpuKernel& best() const { return isReplaced ? *replacement : *this; }

  std::shared_ptr<Draft> draft;
  std::shared_ptr<const CpuKernel> replacement;
  std::atomic<bool> isReplaced = false;
};

/// Maps the kernel's shared object with the system's loader, which tells debuggers about it.
std::shared_ptr<const CpuKernel> loadKernelObject(const CompiledKernel& compiled, std::string name);

}  // namespace anywarp::cpu
