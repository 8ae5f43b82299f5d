#include "device.h"

#include "settings.h"

namespace pretend {
namespace {

struct Devices {
  std::mutex mutex;
  std::map<VkDevice, std::unique_ptr<Device>> byHandle;
};

/// Never destroyed, as queues may still run while the process exits.
Devices& devices() {
  static auto* const all = new Devices;
  return *all;
}

}  // namespace

void Device::requireEnabled(std::string_view name) const {
  if (!enabled.contains(name)) {
    refuse(std::string(name) + " is used, and the device was not given it");
  }
}

void Device::lose(std::unique_lock<std::mutex>& lock) {
  if (health != Health::Lost) {
    trace("lost");
  }
  health = Health::Lost;
  engine.halt();
  changed.notify_all();
  changed.wait(lock, [&] { return pending == 0; });
  throw Failure{VK_ERROR_DEVICE_LOST};
}

VkResult Device::wait(uint64_t nanoseconds, const std::function<bool()>& isOver) {
  constexpr uint64_t kForEver = uint64_t{1} << 60;
  std::unique_lock lock(mutex);
  if (++waits == settings().loseAtWait) {
    lose(lock);
  }
  const bool ended =
      changed.wait_for(lock, std::chrono::nanoseconds(std::min(nanoseconds, kForEver)),
                       [&] { return health == Health::Lost || isOver(); });
  if (health == Health::Lost) {
    lose(lock);
  }
  return ended ? VK_SUCCESS : VK_TIMEOUT;
}

void addDevice(VkDevice handle, std::unique_ptr<Device> device) {
  const std::scoped_lock lock(devices().mutex);
  devices().byHandle[handle] = std::move(device);
}

std::unique_ptr<Device> removeDevice(VkDevice handle) {
  const std::scoped_lock lock(devices().mutex);
  return std::move(devices().byHandle.extract(handle).mapped());
}

Device& deviceOf(VkDevice handle) {
  const std::scoped_lock lock(devices().mutex);
  return *devices().byHandle.at(handle);
}

}  // namespace pretend
