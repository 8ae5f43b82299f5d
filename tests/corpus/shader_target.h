#pragma once

#include "device/device.h"
#include "device/vulkan/logical_device.h"

namespace anywarp {

/// The first Vulkan device, as a compiler. Nothing runs on it, so it may have no hardware behind
/// it.
class ShaderTarget {
 public:
  static const ShaderTarget& instance();

  CompileTarget target(Dim3 block) const;

  /// Both have the driver compile, and return its figures as a line of JSON.
  std::string build(const CompiledKernel& kernel) const;
  std::string buildSpirv(std::string_view spirv) const;

 private:
  ShaderTarget();

  std::string describe(VkPipeline pipeline) const;

  vulkan::LogicalDevice device_;
};

}  // namespace anywarp
