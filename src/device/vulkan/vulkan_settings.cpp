#include "device/vulkan/vulkan_settings.h"

#include "support/variables.h"

namespace anywarp::vulkan {
namespace {

VulkanSettings readVulkanSettings() {
  VulkanSettings result;
  readText("ANYWARP_VULKAN_LOADER", result.loader);
  readChoice("ANYWARP_VULKAN_FMA", {{"exact", true}, {"fast", false}}, result.exactFma);
  readFlags("ANYWARP_VULKAN_WITHOUT", {{"doubles", &result.withoutDoubles},
                                       {"halves", &result.withoutHalves},
                                       {"float-atomics", &result.withoutFloatAtomics},
                                       {"fma", &result.withoutFma},
                                       {"sharing", &result.withoutSharing}});
  return result;
}

}  // namespace

const VulkanSettings& vulkanSettings() {
  static const VulkanSettings* const instance = new VulkanSettings(readVulkanSettings());
  return *instance;
}

void applySettings(Traits& traits) {
  const VulkanSettings& chosen = vulkanSettings();
  if (chosen.withoutDoubles) {
    traits.doubles = traits.keepsSubnormals.f64 = traits.keepsSpecialValues.f64 =
        traits.roundsToNearest.f64 = false;
  }
  if (chosen.withoutFma) {
    traits.fmaInstruction.f32 = traits.fusesFma.f32 = false;
  }
  if (chosen.withoutFloatAtomics) {
    traits.bufferFloatAtomics = traits.sharedFloatAtomics = false;
  }
  traits.halves &= !chosen.withoutHalves;
  traits.loosensFma = !chosen.exactFma;
}

}  // namespace anywarp::vulkan
