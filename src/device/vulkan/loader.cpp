#include "device/vulkan/loader.h"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>

#include "device/vulkan/vulkan_settings.h"
#include "support/error.h"

namespace anywarp::vulkan {
namespace {

constinit std::atomic<bool> exiting = false;

Loader openLoader() {
  void* library = dlopen(vulkanSettings().loader.c_str(), RTLD_NOW | RTLD_LOCAL);
  const auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      library != nullptr ? dlsym(library, "vkGetInstanceProcAddr") : nullptr);
  if (find == nullptr) {
    fail(Status::NoDevice, "there is no Vulkan loader ({}). Install libvulkan and a driver.",
         dlerror());
  }
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pEngineName = "anywarp",
                                      .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application};
  VkInstance instance = nullptr;
  if (reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"))(
          &info, nullptr, &instance) != VK_SUCCESS) {
    fail(Status::NoDevice, "the Vulkan loader finds no driver. VK_LOADER_DEBUG=all says why.");
  }
  Loader opened;
#define ANYWARP_FIND(name) opened.name = reinterpret_cast<PFN_##name>(find(instance, #name));
  ANYWARP_VULKAN_FUNCTIONS(ANYWARP_FIND)
#undef ANYWARP_FIND

  uint32_t count = 0;
  opened.vkEnumeratePhysicalDevices(instance, &count, nullptr);
  opened.physicalDevices.resize(count);
  if (count == 0 ||
      opened.vkEnumeratePhysicalDevices(instance, &count, opened.physicalDevices.data()) < 0) {
    fail(Status::NoDevice, "the Vulkan drivers find no device.");
  }
  opened.physicalDevices.resize(count);
  std::atexit([] { exiting = true; });
  return opened;
}

}  // namespace

const Loader& loader() {
  static const Loader* const instance = new Loader(openLoader());
  return *instance;
}

bool driverMayBeGone() { return exiting; }

void check(VkResult result, const char* action) {
  if (result == VK_ERROR_DEVICE_LOST) {
    fail(Status::LaunchFailed,
         "the Vulkan device was lost: a kernel used a bad address, or its blocks ran for longer "
         "than the driver allows. --device cpu tells which.");
  }
  if (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY ||
      result == VK_ERROR_TOO_MANY_OBJECTS || result == VK_ERROR_MEMORY_MAP_FAILED) {
    fail(Status::OutOfMemory, "the Vulkan driver cannot {}: it is out of memory.", action);
  }
  if (result < 0) {
    fail(Status::OperatingSystem, "the Vulkan driver cannot {} (VkResult {}).", action,
         static_cast<int>(result));
  }
}

}  // namespace anywarp::vulkan
