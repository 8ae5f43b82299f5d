#pragma once

#include <cstdint>
#include <functional>

#include "device/command.h"

namespace anywarp {

class Device;

/// What a running kernel can ask of the runtime that launched it. A kernel is named by its address
/// in device code. Called on the device's threads; failures are thrown as Error.
class KernelHost {
 public:
  /// The start of a cudaFuncAttributes.
  struct Attributes {
    uint64_t sharedBytes = 0;
    uint64_t constantBytes = 0;
    uint64_t localBytes = 0;
    uint32_t maxThreads = 0;
    uint32_t registers = 0;
    uint32_t ptxVersion = 0;
    uint32_t binaryVersion = 0;
  };

  virtual ~KernelHost() = default;

  /// Checks the shape and compiles the kernel. The parameters are zeros, of the right size.
  virtual Launch prepareLaunch(Address kernel, Dim3 grid, Dim3 block,
                               uint32_t sharedBytes) const = 0;
  virtual Attributes attributesOf(Address kernel) const = 0;
  virtual uint32_t residentBlocks(Address kernel, uint32_t threads, uint64_t sharedBytes) const = 0;

  /// The device whose fallback runs the kernel, or null. Its kernels must be able to reach what
  /// this one allocates.
  virtual Device* principal() const = 0;

  /// The context's device memory for malloc. The first call allocates it, and has `format` ready
  /// it.
  virtual Address heap(const std::function<void(Address, uint64_t bytes)>& format) const = 0;

  virtual uint32_t deviceCount() const = 0;
  virtual uint32_t currentDevice() const = 0;
  /// `attribute` is a cudaDeviceAttr.
  virtual uint32_t deviceAttribute(uint32_t device, uint32_t attribute) const = 0;
};

}  // namespace anywarp
