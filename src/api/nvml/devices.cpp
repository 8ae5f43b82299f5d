#include "api/nvml/devices.h"

#include <atomic>
#include <bit>
#include <cstring>

#include "api/call.h"
#include "api/coverage.h"
#include "api/objects.h"
#include "device/registry/choice.h"
#include "runtime/identity.h"

namespace anywarp {
namespace {

using namespace api;

/// The first of NVIDIA's drivers for CUDA 13.
constexpr std::string_view kDriverRelease = "580.00";

constinit std::atomic<int> initializations = 0;

/// A handle is the index plus 1.
void storeDevice(nvmlDevice_t* handle, size_t index, Status otherwise) {
  expect(index < nvml::devices().size(), otherwise);
  pointee(handle) = reinterpret_cast<nvmlDevice_t>(index + 1);
}

nvmlReturn_t storeWhole(char* output, unsigned capacity, std::string_view text) {
  if (output != nullptr && capacity <= text.size()) {
    return NVML_ERROR_INSUFFICIENT_SIZE;
  }
  storeText(output, capacity, text);
  return NVML_SUCCESS;
}

}  // namespace

std::vector<Device*> nvml::devices() {
  expect(initializations > 0, Status::NotInitialized);
  return openDevices();
}

int nvml::indexOf(nvmlDevice_t handle) {
  const uintptr_t index = reinterpret_cast<uintptr_t>(handle) - 1;
  expect(index < devices().size());
  return static_cast<int>(index);
}

Device& nvml::deviceFor(nvmlDevice_t handle) { return *devices()[indexOf(handle)]; }

void nvml::nvmlInitWithFlags(unsigned /*flags*/) {
  openDevices();
  ++initializations;
}

void nvml::nvmlInit_v2() { nvml::nvmlInitWithFlags(0); }

void nvml::nvmlShutdown() {
  devices();
  --initializations;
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
  const int count = static_cast<int>(devices().size());
  storeDevice(device, indexWithUuid(uuid, count).value_or(count), Status::NotFound);
}

nvmlReturn_t nvml::nvmlDeviceGetHandleByUUIDV(const nvmlUUID_t* uuid, nvmlDevice_t* device) {
  if (pointee(uuid).version != nvmlUUID_v1) {
    return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  }
  if (uuid->type == NVML_UUID_TYPE_ASCII) {
    const std::string text(uuid->value.str, strnlen(uuid->value.str, sizeof uuid->value.str));
    nvml::nvmlDeviceGetHandleByUUID(text.c_str(), device);
    return NVML_SUCCESS;
  }
  expect(uuid->type == NVML_UUID_TYPE_BINARY);
  const auto wanted = std::bit_cast<Uuid>(uuid->value.bytes);
  size_t index = 0;
  while (index < devices().size() && uuidOf(static_cast<int>(index)) != wanted) {
    ++index;
  }
  storeDevice(device, index, Status::NotFound);
  return NVML_SUCCESS;
}

void nvml::nvmlDeviceGetMinorNumber(nvmlDevice_t device, unsigned* number) {
  pointee(number) = indexOf(device);
}

void nvml::nvmlDeviceGetIndex(nvmlDevice_t device, unsigned* index) {
  pointee(index) = indexOf(device);
}

nvmlReturn_t nvml::nvmlDeviceGetName(nvmlDevice_t device, char* text, unsigned capacity) {
  return storeWhole(text, capacity, deviceFor(device).name());
}

nvmlReturn_t nvml::nvmlDeviceGetUUID(nvmlDevice_t device, char* text, unsigned capacity) {
  return storeWhole(text, capacity, uuidTextOf(indexOf(device)));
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

}  // namespace anywarp
