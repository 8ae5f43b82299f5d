#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "device/gpu/hardware.h"
#include "device/vulkan/logical_device.h"
#include "device/vulkan/memory/address_space.h"

namespace anywarp::vulkan {

/// Its arguments are the launch's record, with room for the header.
struct ShaderDispatch : gpu::Dispatch {
  const Shader* shader = nullptr;
  VkPipeline pipeline = nullptr;
  bool split = false;  // as Specialization::SplitGrid
  gpu::LaunchHeader header{};

  /// Whether the shader reads the header's field at this offset.
  bool uses(size_t offset) const;
};

/// All workgroups of one dispatch keep their spilled shared memory in a buffer of this size.
inline constexpr uint64_t kSpillBytes = 64 << 20;

/// A kernel's SPIR-V, and the pipelines that the driver has made of it.
class ShaderKernel : public gpu::GpuKernel {
 public:
  ShaderKernel(const LogicalDevice& device, const AddressSpace& addresses,
               const CompiledKernel& compiled, std::string displayName);
  ShaderKernel(const ShaderKernel&) = delete;
  ShaderKernel& operator=(const ShaderKernel&) = delete;
  ~ShaderKernel() override;

  /// May have the driver compile.
  std::unique_ptr<gpu::Dispatch> prepare(const Launch& launch) const override;

 private:
  /// The specialization constants, by id; then whether shared memory is spilled.
  using Variant = std::array<uint32_t, 5>;

  std::vector<std::byte> recordOf(const Launch& launch, const Shader& shader) const;
  VkPipeline pipelineFor(const Variant& variant, const Shader& shader) const;

  const LogicalDevice& device_;
  const AddressSpace& addresses_;
  Program program_;
  uint32_t staticSharedBytes_;
  mutable std::mutex mutex_;
  mutable std::map<Variant, VkPipeline> pipelines_;
  mutable std::optional<Error> failure_;  // the driver's, which is not asked again
};

}  // namespace anywarp::vulkan
