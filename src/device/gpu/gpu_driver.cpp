#include "device/gpu/gpu_driver.h"

#include <glob.h>

#include "device/gpu/gpu_device.h"
#include "device/gpu/probe.h"
#include "device/gpu/self_test.h"

namespace anywarp::gpu {

std::vector<std::string> pathsMatching(const char* pattern) {
  glob_t found{};
  glob(pattern, GLOB_BRACE | GLOB_TILDE, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

Survey GpuDriver::survey() const { return probeAdapters(*this); }

Adapter GpuDriver::test(Adapter adapter) const {
  if (adapter.obstacle.empty()) {
    adapter = probeSelfTest(*this, std::move(adapter));
  }
  if (adapter.obstacle.empty()) {
    configure(adapter);
  }
  return adapter;
}

std::optional<double> GpuDriver::speedAgainstHost(const Adapter& adapter) const {
  return probeSpeed(*this, adapter);
}

std::vector<Device*> GpuDriver::open(const Adapter& adapter, uint32_t count,
                                     Device* fallback) const {
  const std::vector<Adapter> found = enumerate();
  if (adapter.number >= found.size() || found[adapter.number].identity != adapter.identity) {
    fail(Status::NoDevice,
         "the {} devices are not those that were tested: a driver has changed, or this program "
         "cannot load it. Delete the kernel cache, or use --device cpu.",
         title());
  }
  const std::vector<Device*> cards = createPeers(connectPeers(adapter, count), fallback);
  std::vector<Device*> devices(count);
  for (uint32_t number = 0; number < count; ++number) {
    devices[number] = cards[number % cards.size()];
  }
  return devices;
}

std::vector<std::unique_ptr<Hardware>> GpuDriver::connectPeers(const Adapter& adapter,
                                                               uint32_t /*count*/) const {
  std::vector<std::unique_ptr<Hardware>> cards;
  cards.push_back(connect(adapter));
  return cards;
}

void GpuDriver::selfTest(Device& device, Adapter& adapter) const {
  adapter.obstacle = findMalfunction(device, adapter.kind);
}

}  // namespace anywarp::gpu
