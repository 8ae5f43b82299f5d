#include <array>
#include <cstdlib>
#include <string>
#include <vector>

#include "device/gpu/gpu_driver.h"
#include "device/gpu/self_test.h"
#include "device/vulkan/physical_device.h"
#include "device/vulkan/vulkan_hardware.h"
#include "device/vulkan/vulkan_settings.h"
#include "support/bytes.h"
#include "support/process_wide.h"

namespace anywarp::vulkan {
namespace {

std::vector<Shortcoming> shortcomingsOf(const Facts& facts) {
  struct Row {
    bool applies;
    const char* text;
    bool serious = false;
  };
  const Traits& traits = facts.traits;
  const bool fuses = traits.hasFma(32) && (!traits.doubles || traits.hasFma(64));
  const std::array rows = std::to_array<Row>({
      {!traits.doubles, "has no doubles, which are slowly emulated"},
      {!traits.bufferAtomics64, "has no 64-bit atomics, which are slowly emulated"},
      {traits.bufferAtomics64 && !traits.sharedAtomics64,
       "has no 64-bit atomics in shared memory, which are slowly emulated"},
      {!facts.importsHostMemory && !facts.placesMappings, "has no pinned or managed memory"},
      {!traits.keepsSubnormals.f32, "may flush subnormal floats to zero"},
      {traits.doubles && !traits.keepsSubnormals.f64, "may flush subnormal doubles to zero"},
      {!traits.keepsSpecialValues.f32, "may lose infinities, NaNs and the sign of zero"},
      {!traits.roundsToNearest.f32, "does not promise to round to nearest"},
      {traits.clock == Clock::None, "has no clock"},
      {!fuses && traits.loosensFma, "rounds fma twice, as ANYWARP_VULKAN_FMA=fast allows"},
      {!fuses && !traits.loosensFma,
       "has no fused fma, which is emulated very slowly. Use a driver with VK_KHR_shader_fma, or "
       "ANYWARP_VULKAN_FMA=fast if results may differ",
       true},
  });
  std::vector<Shortcoming> shortcomings;
  for (const auto& [applies, text, serious] : rows) {
    if (applies) {
      shortcomings.push_back({text, serious});
    }
  }
  return shortcomings;
}

class VulkanDriver : public gpu::GpuDriver {
 public:
  VulkanDriver() : GpuDriver({.name = "vulkan", .title = "Vulkan", .tellingVariables = {"VK_"}}) {}

  void checkSettings() const override { vulkanSettings(); }

  /// A driver that the user names may need no node, as one for a remote card does not.
  bool mayHaveDevices() const override {
    return GpuDriver::mayHaveDevices() || std::getenv("VK_DRIVER_FILES") != nullptr;
  }

  std::vector<std::string> deviceNodes() const override {
    return gpu::pathsMatching("/dev/{dri/renderD*,nvidiactl,dxg,kgsl-3d0,mali0}");
  }

  gpu::Dependencies dependencies() const override {
    std::vector<std::string> files =
        gpu::pathsMatching("{/etc,/usr/share,/usr/local/share,~/.local/share}/vulkan/icd.d/*");
    files.push_back(vulkanSettings().loader);
    return {.variablePrefixes = {"VK_", "MESA_", "RADV_", "AMD_", "ANV_", "INTEL_", "LP_", "DRI_",
                                 "__NV_", "ANYWARP_VULKAN_LOADER="},
            .files = std::move(files)};
  }

  void configure(Adapter& adapter) const override {
    auto facts = decode<Facts>(adapter.facts);
    applySettings(facts.traits);
    adapter.facts = encode(facts);
    adapter.summary = formatted("subgroups of {}, {} KiB of shared memory",
                                facts.traits.subgroupSize, facts.sharedBytes >> 10);
    adapter.shortcomings = shortcomingsOf(facts);
  }

  std::vector<Adapter> enumerate() const override {
    std::vector<Adapter> adapters;
    for (uint32_t number = 0; number < loader().physicalDevices.size(); ++number) {
      const PhysicalDevice physical(number);
      adapters.emplace_back(physical.adapter).facts = encode(physical.facts);
    }
    return adapters;
  }

  std::unique_ptr<gpu::Hardware> connect(const Adapter& adapter) const override {
    PhysicalDevice physical(adapter.number);
    physical.facts.traits = decode<Facts>(adapter.facts).traits;
    return openHardware(physical);
  }

  /// Vulkan leaves some of the arithmetic to the device, so that is measured too.
  void selfTest(Device& device, Adapter& adapter) const override {
    GpuDriver::selfTest(device, adapter);
    if (!adapter.obstacle.empty()) {
      return;
    }
    auto facts = decode<Facts>(adapter.facts);
    const gpu::Arithmetic measured = gpu::measureArithmetic(device, facts.traits.doubles);
    facts.traits.fusesFma.f32 = measured.fusesFloats;
    facts.traits.fusesFma.f64 = measured.fusesDoubles;
    facts.traits.ordersZeros = measured.ordersZeros;
    if (!facts.traits.matrixUnits.empty() && !gpu::multipliesMatrices(device)) {
      facts.traits.matrixUnits.clear();
    }
    adapter.facts = encode(facts);
  }
};

}  // namespace

const Driver& driver() { return processWide<VulkanDriver>(); }

}  // namespace anywarp::vulkan
