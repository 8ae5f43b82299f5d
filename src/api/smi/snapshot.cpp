#include "api/smi/snapshot.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <ctime>

#include "support/error.h"

namespace anywarp::smi {
namespace {

void checkNvml(nvmlReturn_t result) {
  if (result != NVML_SUCCESS) {
    fail(Status::OperatingSystem, "NVML failed: {}", nvmlErrorString(result));
  }
}

/// Empty if the query fails, as it does for a process that has just ended.
std::string textOf(auto query, auto... subject) {
  std::array<char, PATH_MAX> text{};
  query(subject..., text.data(), text.size());
  std::string result = text.data();
  // A process chooses its own name, which must not end a line or steer a terminal.
  std::ranges::replace_if(
      result, [](unsigned char byte) { return byte < ' ' || byte == 127; }, '?');
  return result;
}

nvmlDevice_t deviceNamed(const std::string& name) {
  nvmlDevice_t device = nullptr;
  unsigned index = 0;
  const auto [end, problem] = std::from_chars(name.data(), name.data() + name.size(), index);
  const bool found = problem == std::errc{} && *end == '\0'
                         ? nvmlDeviceGetHandleByIndex(index, &device) == NVML_SUCCESS
                         : nvmlDeviceGetHandleByUUID(name.c_str(), &device) == NVML_SUCCESS ||
                               nvmlDeviceGetHandleByPciBusId(name.c_str(), &device) == NVML_SUCCESS;
  if (!found) {
    fail(Status::NotFound, "no device is named '{}'. `nvidia-smi -L` lists them", name);
  }
  return device;
}

std::vector<Process> processesOn(nvmlDevice_t device) {
  std::vector<nvmlProcessInfo_t> found(64);
  nvmlReturn_t result = NVML_ERROR_INSUFFICIENT_SIZE;
  while (result == NVML_ERROR_INSUFFICIENT_SIZE) {
    unsigned count = found.size();
    result = nvmlDeviceGetComputeRunningProcesses(device, &count, found.data());
    found.resize(count);
  }
  checkNvml(result);
  std::vector<Process> processes(found.size());
  std::ranges::transform(found, processes.begin(), [](const nvmlProcessInfo_t& each) {
    return Process{each.pid, textOf(nvmlSystemGetProcessName, each.pid), each.usedGpuMemory};
  });
  return processes;
}

Gpu describe(nvmlDevice_t device) {
  Gpu gpu{.name = textOf(nvmlDeviceGetName, device),
          .uuid = textOf(nvmlDeviceGetUUID, device),
          .processes = processesOn(device)};
  // Scripts split a row at every comma, quoted or not.
  std::erase(gpu.name, ',');
  checkNvml(nvmlDeviceGetIndex(device, &gpu.index));
  checkNvml(nvmlDeviceGetPciInfo(device, &gpu.pci));
  checkNvml(nvmlDeviceGetMemoryInfo(device, &gpu.memory));
  checkNvml(nvmlDeviceGetClockInfo(device, NVML_CLOCK_SM, &gpu.megahertz));
  int major = 0;
  int minor = 0;
  checkNvml(nvmlDeviceGetCudaComputeCapability(device, &major, &minor));
  gpu.capability = formatted("{}.{}", major, minor);
  if (nvmlUtilization_t rates{}; nvmlDeviceGetUtilizationRates(device, &rates) == NVML_SUCCESS) {
    gpu.utilization = rates;
  }
  return gpu;
}

}  // namespace

std::string Snapshot::localTime(const char* pattern) const {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::array<char, 64> text{};
  std::strftime(text.data(), text.size(), pattern, std::localtime(&seconds));
  return text.data();
}

Snapshot takeSnapshot(const std::vector<std::string>& names) {
  static const nvmlReturn_t initialization = nvmlInit();
  checkNvml(initialization);
  int cuda = 0;
  checkNvml(nvmlSystemGetCudaDriverVersion_v2(&cuda));
  Snapshot snapshot{std::chrono::system_clock::now(), textOf(nvmlSystemGetDriverVersion),
                    formatted("{}.{}", cuda / 1000, cuda % 1000 / 10)};
  checkNvml(nvmlDeviceGetCount(&snapshot.deviceCount));
  for (unsigned index = 0; index < (names.empty() ? snapshot.deviceCount : names.size()); ++index) {
    snapshot.gpus.push_back(
        describe(deviceNamed(names.empty() ? std::to_string(index) : names[index])));
  }
  return snapshot;
}

}  // namespace anywarp::smi
