#include "corpus/shader_target.h"

#include <algorithm>

#include "device/vulkan/pipeline.h"
#include "device/vulkan/vulkan_settings.h"
#include "support/bytes.h"

namespace anywarp {
namespace {

/// What a launch might add to a kernel's own shared memory.
constexpr uint32_t kSomeDynamicBytes = 1024;

vulkan::PhysicalDevice firstDevice() {
  vulkan::PhysicalDevice physical(0);
  if (!physical.adapter.obstacle.empty()) {
    fail(Status::NoDevice, "{}: {}", physical.adapter.name, physical.adapter.obstacle);
  }
  vulkan::applySettings(physical.facts.traits);
  return physical;
}

}  // namespace

ShaderTarget::ShaderTarget() : device_(firstDevice(), /*statistics=*/true) {}

const ShaderTarget& ShaderTarget::instance() {
  static const ShaderTarget* const target = new ShaderTarget;
  return *target;
}

CompileTarget ShaderTarget::target(Dim3 block) const {
  return {"vulkan", encode(vulkan::CompileOptions{device_.traits(), {block.x, block.y, block.z}})};
}

std::string ShaderTarget::build(const CompiledKernel& kernel) const {
  const auto program = decode<vulkan::Program>(kernel.code);
  const uint32_t bytes =
      (program.resident.scratchBytes + kernel.staticSharedBytes + kSomeDynamicBytes) / 16 * 16;
  const std::array<uint32_t, 4> constants{std::min(bytes, device_.physical().facts.sharedBytes)};
  return describe(
      createPipeline(device_, program.resident.spirv, constants, program.needsSubgroups));
}

std::string ShaderTarget::buildSpirv(std::string_view spirv) const {
  // Only a shader with subgroup operations is held to a size, as ours are.
  constexpr std::string_view kGroupCapability("\x11\0\2\0\x3D\0\0\0", 8);
  return describe(
      createPipeline(device_, spirv, {}, spirv.find(kGroupCapability) != std::string_view::npos));
}

std::string ShaderTarget::describe(VkPipeline pipeline) const {
  std::string members;
  for (const auto& [name, value] : statisticsOf(device_, pipeline)) {
    members += formatted("{}\"{}\": {}", members.empty() ? "" : ", ", name, value);
  }
  vulkan::loader().vkDestroyPipeline(device_.handle(), pipeline, nullptr);
  return "{" + members + "}\n";
}

}  // namespace anywarp
