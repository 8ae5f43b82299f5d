// A Vulkan loader whose device is lost at the first wait of the process that LOSING_PROGRAM names.
#include <dlfcn.h>
#include <vulkan/vulkan_core.h>

#include <cerrno>
#include <cstdlib>
#include <string_view>

namespace {

VkResult loseDevice(VkDevice /*device*/, const VkSemaphoreWaitInfo* /*info*/,
                    uint64_t /*timeout*/) {
  return VK_ERROR_DEVICE_LOST;
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
[[gnu::visibility("default")]] PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance,
                                                                        const char* name) {
  static const auto real = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(dlopen(std::getenv("REAL_LOADER"), RTLD_NOW), "vkGetInstanceProcAddr"));
  const char* loser = std::getenv("LOSING_PROGRAM");
  if (std::string_view(name) == "vkWaitSemaphores" && loser != nullptr &&
      std::string_view(loser) == program_invocation_short_name) {
    return reinterpret_cast<PFN_vkVoidFunction>(loseDevice);
  }
  return real(instance, name);
}
