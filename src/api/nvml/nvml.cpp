// The queries that frameworks make of NVML. They leave CUDA uninitialized, so that a program can
// still fork after them, and they ignore CUDA_VISIBLE_DEVICES, as NVIDIA's do.
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "api/call.h"
#include "api/coverage.h"
#include "api/identity.h"
#include "api/nvml/error_codes.h"
#include "api/objects.h"
#include "device/registry/choice.h"
#include "nvml_api.h"
#include "runtime/code/capability.h"

namespace anywarp {
namespace {

using namespace api;

/// The first of NVIDIA's drivers for CUDA 13.
constexpr std::string_view kDriverRelease = "580.00";

constinit std::atomic<int> initializations = 0;

std::vector<Device*> devices() {
  expect(initializations > 0, Status::NotInitialized);
  return openDevices();
}

/// A handle is the index plus 1. Several indices may stand for one Device.
int indexOf(nvmlDevice_t handle) {
  const uintptr_t index = reinterpret_cast<uintptr_t>(handle) - 1;
  expect(index < devices().size());
  return static_cast<int>(index);
}

Device& deviceFor(nvmlDevice_t handle) { return *devices()[indexOf(handle)]; }

void storeDevice(nvmlDevice_t* handle, size_t index, Status otherwise) {
  expect(index < devices().size(), otherwise);
  pointee(handle) = reinterpret_cast<nvmlDevice_t>(index + 1);
}

nvmlReturn_t storeWhole(char* output, unsigned capacity, std::string_view text) {
  if (output != nullptr && capacity <= text.size()) {
    return NVML_ERROR_INSUFFICIENT_SIZE;
  }
  storeText(output, capacity, text);
  return NVML_SUCCESS;
}

std::string uuidText(int index) {
  std::string text = "GPU";
  for (int position = 0; const char byte : uuidOf(index)) {
    const bool startsGroup =
        position == 0 || (position >= 4 && position <= 10 && position % 2 == 0);
    text += formatted("{}{:02x}", startsGroup ? "-" : "", static_cast<uint8_t>(byte));
    ++position;
  }
  return text;
}

}  // namespace

int api::managementCode(Status status) {
  switch (status) {
    case Status::NotInitialized:
      return NVML_ERROR_UNINITIALIZED;
    case Status::InvalidValue:
      return NVML_ERROR_INVALID_ARGUMENT;
    case Status::NotSupported:
      return NVML_ERROR_NOT_SUPPORTED;
    case Status::NotFound:
      return NVML_ERROR_NOT_FOUND;
    default:
      return NVML_ERROR_UNKNOWN;
  }
}

void nvml::nvmlInitWithFlags(unsigned /*flags*/) {
  openDevices();
  ++initializations;
}

void nvml::nvmlInit_v2() { nvml::nvmlInitWithFlags(0); }

void nvml::nvmlShutdown() {
  devices();
  --initializations;
}

const char* nvml::nvmlErrorString(nvmlReturn_t result) {
  switch (result) {
    case NVML_SUCCESS:
      return "Success";
    case NVML_ERROR_UNINITIALIZED:
      return "Uninitialized";
    case NVML_ERROR_INVALID_ARGUMENT:
      return "Invalid Argument";
    case NVML_ERROR_NOT_SUPPORTED:
      return "Not Supported";
    case NVML_ERROR_NOT_FOUND:
      return "Not Found";
    case NVML_ERROR_INSUFFICIENT_SIZE:
      return "Insufficient Size";
    default:
      return "Unknown Error";
  }
}

nvmlReturn_t nvml::nvmlSystemGetDriverVersion(char* text, unsigned capacity) {
  return storeWhole(text, capacity, kDriverRelease);
}

nvmlReturn_t nvml::nvmlSystemGetNVMLVersion(char* text, unsigned capacity) {
  return storeWhole(text, capacity, formatted("{}.{}", kDriverVersion / 1000, kDriverRelease));
}

void nvml::nvmlSystemGetCudaDriverVersion_v2(int* version) { pointee(version) = kDriverVersion; }

void nvml::nvmlDeviceGetCount_v2(unsigned* count) { pointee(count) = devices().size(); }

void nvml::nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  storeDevice(device, index, Status::InvalidValue);
}

void nvml::nvmlDeviceGetHandleByPciBusId_v2(const char* address, nvmlDevice_t* device) {
  storeDevice(device, indexAtPciAddress(address), Status::NotFound);
}

void nvml::nvmlDeviceGetHandleByUUID(const char* uuid, nvmlDevice_t* device) {
  expect(uuid != nullptr);
  size_t index = 0;
  while (index < devices().size() && uuidText(static_cast<int>(index)) != uuid) {
    ++index;
  }
  storeDevice(device, index, Status::NotFound);
}

void nvml::nvmlDeviceGetIndex(nvmlDevice_t device, unsigned* index) {
  pointee(index) = indexOf(device);
}

nvmlReturn_t nvml::nvmlDeviceGetName(nvmlDevice_t device, char* text, unsigned capacity) {
  return storeWhole(text, capacity, deviceFor(device).name());
}

nvmlReturn_t nvml::nvmlDeviceGetUUID(nvmlDevice_t device, char* text, unsigned capacity) {
  return storeWhole(text, capacity, uuidText(indexOf(device)));
}

void nvml::nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t* info) {
  const int index = indexOf(device);
  pointee(info) = {.bus = static_cast<unsigned>(pciBusOf(index))};
  storeText(info->busIdLegacy, sizeof info->busIdLegacy, pciAddressOf(index));
  storeText(info->busId, sizeof info->busId, pciAddressOf(index, 8));
}

/// Its callers have a shorter struct than the header shows.
REFUSES void nvml::nvmlDeviceGetPciInfo_v2(nvmlDevice_t /*device*/, nvmlPciInfo_t* /*info*/) {
  reject(Status::NotSupported);
}

/// Its callers have a shorter struct than the header shows.
REFUSES void nvml::nvmlDeviceGetPciInfo(nvmlDevice_t /*device*/, nvmlPciInfo_t* /*info*/) {
  reject(Status::NotSupported);
}

/// These two are nominal, and spare users of XLA its error line.
NO_EFFECT void nvml::nvmlDeviceGetCurrPcieLinkGeneration(nvmlDevice_t device,
                                                         unsigned* generation) {
  indexOf(device);
  pointee(generation) = 3;
}

NO_EFFECT void nvml::nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t device, unsigned* lanes) {
  indexOf(device);
  pointee(lanes) = 16;
}

void nvml::nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int* major, int* minor) {
  indexOf(device);
  pointee(major) = static_cast<int>(reportedCapability().number / 10);
  pointee(minor) = static_cast<int>(reportedCapability().number % 10);
}

void nvml::nvmlDeviceGetMemoryInfo(nvmlDevice_t handle, nvmlMemory_t* memory) {
  const Device& device = deviceFor(handle);
  const uint64_t total = device.capabilities().memoryBytes;
  const uint64_t free = device.freeBytes();
  pointee(memory) = {total, free, total - free};
}

void nvml::nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t* memory) {
  expect(pointee(memory).version == nvmlMemory_v2);
  nvmlMemory_t plain{};
  nvml::nvmlDeviceGetMemoryInfo(device, &plain);
  *memory = {memory->version, plain.total, 0, plain.free, plain.used};
}

/// Each process has devices of its own, so it is their only user.
nvmlReturn_t nvml::nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned* count,
                                                           nvmlProcessInfo_t* processes) {
  nvmlMemory_t memory{};
  nvml::nvmlDeviceGetMemoryInfo(device, &memory);
  const unsigned capacity = pointee(count);
  *count = platformInitialized() ? 1 : 0;
  if (capacity < *count) {
    return NVML_ERROR_INSUFFICIENT_SIZE;
  }
  if (*count > 0) {
    pointee(processes) = {static_cast<unsigned>(getpid()), memory.used, UINT32_MAX, UINT32_MAX};
  }
  return NVML_SUCCESS;
}

nvmlReturn_t nvml::nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned* count,
                                                        nvmlProcessInfo_v1_t* processes) {
  nvmlProcessInfo_t process{};
  const nvmlReturn_t result =
      nvml::nvmlDeviceGetComputeRunningProcesses_v3(device, count, &process);
  if (result == NVML_SUCCESS && *count > 0) {
    pointee(processes) = {process.pid, process.usedGpuMemory};
  }
  return result;
}

}  // namespace anywarp
