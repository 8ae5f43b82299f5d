// Who uses a device, and how much.
#include "device/usage.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <utility>

#include "api/nvml/devices.h"
#include "api/objects.h"

namespace anywarp {
namespace {

using namespace api;

std::vector<ProcessUsage> usersOf(nvmlDevice_t device) {
  return usageOf(nvml::devices(), nvml::indexOf(device));
}

std::vector<ProcessUsage> holdersOfContexts(nvmlDevice_t device) {
  std::vector<ProcessUsage> users = usersOf(device);
  std::erase_if(users, [](const ProcessUsage& user) { return !user.hasContext; });
  return users;
}

/// Kernels use memory too.
nvmlUtilization_t percentagesOf(const BusyMoments& computing, const BusyMoments& transferring) {
  return {static_cast<unsigned>(computing.count()),
          static_cast<unsigned>((computing | transferring).count())};
}

void expectMetering(nvmlDevice_t device) {
  expect(nvml::deviceFor(device).capabilities().metersWork, Status::NotSupported);
}

/// `count` gives the room, and takes the number of users.
template <typename T>
nvmlReturn_t storeEach(const std::vector<ProcessUsage>& users, unsigned* count, T* output,
                       const auto& convert) {
  if (std::exchange(pointee(count), users.size()) < users.size()) {
    return NVML_ERROR_INSUFFICIENT_SIZE;
  }
  std::ranges::transform(users, listOf(output, users.size()).begin(), convert);
  return NVML_SUCCESS;
}

}  // namespace

void nvml::nvmlDeviceGetMemoryInfo(nvmlDevice_t handle, nvmlMemory_t* memory) {
  const Device& device = deviceFor(handle);
  const uint64_t total = device.capabilities().memoryBytes;
  uint64_t free = device.freeBytes();
  // Of the host's memory, the system has already taken off what others use.
  if (!device.capabilities().reachesHostMemory) {
    for (const ProcessUsage& user : usersOf(handle)) {
      free -= std::cmp_equal(user.process, getpid()) ? 0 : std::min(free, user.memoryBytes);
    }
  }
  pointee(memory) = {total, free, total - free};
}

nvmlReturn_t nvml::nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t* memory) {
  nvmlMemory_t plain{};
  nvml::nvmlDeviceGetMemoryInfo(device, &plain);
  if (pointee(memory).version != nvmlMemory_v2) {
    return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  }
  *memory = {memory->version, plain.total, 0, plain.free, plain.used};
  return NVML_SUCCESS;
}

void nvml::nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t* rates) {
  expectMetering(device);
  BusyMoments computing;
  BusyMoments transferring;
  for (const ProcessUsage& user : usersOf(device)) {
    computing |= user.computing;
    transferring |= user.transferring;
  }
  pointee(rates) = percentagesOf(computing, transferring);
}

/// There is one sample for each process, and it is taken now.
nvmlReturn_t nvml::nvmlDeviceGetProcessUtilization(nvmlDevice_t device,
                                                   nvmlProcessUtilizationSample_t* samples,
                                                   unsigned* count, unsigned long long lastSeen) {
  using namespace std::chrono;
  expectMetering(device);
  std::vector<ProcessUsage> users = holdersOfContexts(device);
  std::erase_if(
      users, [](const ProcessUsage& user) { return (user.computing | user.transferring).none(); });
  const unsigned long long now =
      duration_cast<microseconds>(system_clock::now().time_since_epoch()).count();
  pointee(count) = samples != nullptr ? *count : 0;
  expect(!users.empty() && now > lastSeen, Status::NotFound);
  return storeEach(users, count, samples, [&](const ProcessUsage& user) {
    const nvmlUtilization_t rates = percentagesOf(user.computing, user.transferring);
    return nvmlProcessUtilizationSample_t{user.process, now, rates.gpu, rates.memory, 0, 0};
  });
}

nvmlReturn_t nvml::nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned* count,
                                                           nvmlProcessInfo_t* processes) {
  return storeEach(holdersOfContexts(device), count, processes, [](const ProcessUsage& user) {
    return nvmlProcessInfo_t{user.process, user.memoryBytes, UINT32_MAX, UINT32_MAX};
  });
}

nvmlReturn_t nvml::nvmlDeviceGetComputeRunningProcesses_v2(nvmlDevice_t device, unsigned* count,
                                                           nvmlProcessInfo_v2_t* processes) {
  return nvml::nvmlDeviceGetComputeRunningProcesses_v3(device, count, processes);
}

nvmlReturn_t nvml::nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned* count,
                                                        nvmlProcessInfo_v1_t* processes) {
  return storeEach(holdersOfContexts(device), count, processes, [](const ProcessUsage& user) {
    return nvmlProcessInfo_v1_t{user.process, user.memoryBytes};
  });
}

/// Nothing draws through anywarp.
void nvml::nvmlDeviceGetGraphicsRunningProcesses(nvmlDevice_t device, unsigned* count,
                                                 nvmlProcessInfo_v1_t* /*processes*/) {
  indexOf(device);
  pointee(count) = 0;
}

void nvml::nvmlDeviceGetGraphicsRunningProcesses_v2(nvmlDevice_t device, unsigned* count,
                                                    nvmlProcessInfo_v2_t* /*processes*/) {
  nvml::nvmlDeviceGetGraphicsRunningProcesses(device, count, nullptr);
}

void nvml::nvmlDeviceGetGraphicsRunningProcesses_v3(nvmlDevice_t device, unsigned* count,
                                                    nvmlProcessInfo_t* /*processes*/) {
  nvml::nvmlDeviceGetGraphicsRunningProcesses(device, count, nullptr);
}

void nvml::nvmlSystemGetProcessName(unsigned process, char* text, unsigned capacity) {
  devices();
  std::ifstream arguments(formatted("/proc/{}/cmdline", process));
  expect(arguments.is_open(), Status::NotFound);
  std::string name;
  std::getline(arguments, name, '\0');
  storeText(text, capacity, name);
}

}  // namespace anywarp
