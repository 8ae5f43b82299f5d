#include "device/cpu/cpu_device.h"
#include "device/driver.h"
#include "support/process_wide.h"

namespace anywarp::cpu {
namespace {

Device& firstDevice() {
  static Device* const device = createDevice().release();
  return *device;
}

class CpuDriver : public Driver {
 public:
  CpuDriver() : Driver({.name = "cpu", .title = "the CPU"}) {}

  Survey survey() const override {
    const Device& device = firstDevice();
    return {.adapters = {{.name = device.name(),
                          .details = describeCores(),
                          .kind = AdapterKind::Software,
                          .memoryBytes = device.capabilities().memoryBytes}}};
  }

  std::vector<Device*> open(const Adapter& /*adapter*/, uint32_t count,
                            Device* /*fallback*/) const override {
    std::vector<Device*> devices{&firstDevice()};
    while (devices.size() < count) {
      devices.push_back(createDevice().release());
    }
    return devices;
  }
};

}  // namespace

const Driver& driver() { return processWide<CpuDriver>(); }

}  // namespace anywarp::cpu
