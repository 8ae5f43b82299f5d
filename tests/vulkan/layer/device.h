#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <set>

#include "engine.h"

namespace pretend {

enum class Health {
  Sound,
  Reset,  // by the watchdog. Nothing says so until the next submission.
  Lost,
};

struct Device {
  Device(VkDevice handle, PFN_vkGetDeviceProcAddr find, std::set<std::string_view> enabled)
      : findBelow(find), enabled(std::move(enabled)), engine(handle, find) {}

  void requireEnabled(std::string_view name) const;

  /// Throws the Failure, once nothing runs any more that might touch the program's memory.
  [[noreturn]] void lose(std::unique_lock<std::mutex>& lock);

  /// A wait by the program. Gives VK_SUCCESS or VK_TIMEOUT, unless the device is lost.
  VkResult wait(uint64_t nanoseconds, const std::function<bool()>& isOver);

  PFN_vkGetDeviceProcAddr findBelow;
  const std::set<std::string_view> enabled;
  Engine engine;
  std::map<std::pair<uint32_t, uint32_t>, VkQueue> queues;  // by family and index

  std::mutex mutex;  // for the rest, and for all queues, semaphores, fences and queries
  std::condition_variable changed;
  Health health = Health::Sound;
  uint64_t submits = 0;
  uint64_t waits = 0;
  uint32_t pending = 0;  // batches that have been submitted, and have not ended
  uint32_t running = 0;
};

void addDevice(VkDevice handle, std::unique_ptr<Device> device);
std::unique_ptr<Device> removeDevice(VkDevice handle);
Device& deviceOf(VkDevice handle);

/// The loader keeps a pointer in the first word of every dispatchable object.
inline void* dispatchKeyOf(VkDevice handle) { return *reinterpret_cast<void**>(handle); }

}  // namespace pretend
