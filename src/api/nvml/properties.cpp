// What a device is, and how it is set up. What it lacks, such as a fan, is "not supported".
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "api/coverage.h"
#include "api/nvml/devices.h"
#include "api/objects.h"
#include "runtime/code/capability.h"

namespace anywarp {
namespace {

using namespace api;

/// For what is the same on every device.
template <typename T>
void storeProperty(nvmlDevice_t device, T* output, std::type_identity_t<T> value) {
  nvml::indexOf(device);
  pointee(output) = value;
}

nvmlDeviceArchitecture_t architectureOf(uint32_t capability) {
  if (capability < 80) {
    return capability < 75 ? NVML_DEVICE_ARCH_VOLTA : NVML_DEVICE_ARCH_TURING;
  }
  if (capability < 90) {
    return capability < 89 ? NVML_DEVICE_ARCH_AMPERE : NVML_DEVICE_ARCH_ADA;
  }
  return NVML_DEVICE_ARCH_HOPPER;
}

}  // namespace

void nvml::nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int* major, int* minor) {
  storeProperty(device, major, static_cast<int>(reportedCapability().number / 10));
  storeProperty(device, minor, static_cast<int>(reportedCapability().number % 10));
}

void nvml::nvmlDeviceGetArchitecture(nvmlDevice_t device, nvmlDeviceArchitecture_t* architecture) {
  storeProperty(device, architecture, architectureOf(reportedCapability().number));
}

void nvml::nvmlDeviceGetBrand(nvmlDevice_t device, nvmlBrandType_t* brand) {
  storeProperty(device, brand, NVML_BRAND_UNKNOWN);
}

void nvml::nvmlDeviceGetComputeMode(nvmlDevice_t device, nvmlComputeMode_t* mode) {
  storeProperty(device, mode, NVML_COMPUTEMODE_DEFAULT);
}

void nvml::nvmlDeviceGetPersistenceMode(nvmlDevice_t device, nvmlEnableState_t* mode) {
  storeProperty(device, mode, NVML_FEATURE_DISABLED);
}

void nvml::nvmlDeviceGetMultiGpuBoard(nvmlDevice_t device, unsigned* answer) {
  storeProperty(device, answer, 0);
}

void nvml::nvmlDeviceIsMigDeviceHandle(nvmlDevice_t device, unsigned* answer) {
  storeProperty(device, answer, 0);
}

void nvml::nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned* count) {
  storeProperty(device, count, 0);
}

/// The state says that there is none. UCX, under every Open MPI program, would print a failure.
void nvml::nvmlDeviceGetGpuFabricInfo(nvmlDevice_t device, nvmlGpuFabricInfo_t* fabric) {
  storeProperty(device, fabric, nvmlGpuFabricInfo_t{.state = NVML_GPU_FABRIC_STATE_NOT_SUPPORTED});
}

void nvml::nvmlDeviceGetGpuFabricInfoV(nvmlDevice_t device, nvmlGpuFabricInfoV_t* fabric) {
  expect(pointee(fabric).version == nvmlGpuFabricInfo_v2, Status::NotSupported);
  storeProperty(device, reinterpret_cast<nvmlGpuFabricInfo_v2_t*>(fabric),
                nvmlGpuFabricInfo_v2_t{.version = nvmlGpuFabricInfo_v2,
                                       .state = NVML_GPU_FABRIC_STATE_NOT_SUPPORTED});
}

/// These two are nominal, and spare users of XLA its error line.
NO_EFFECT void nvml::nvmlDeviceGetCurrPcieLinkGeneration(nvmlDevice_t device,
                                                         unsigned* generation) {
  storeProperty(device, generation, 3);
}

NO_EFFECT void nvml::nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t device, unsigned* lanes) {
  storeProperty(device, lanes, 16);
}

/// The rate at which clock() counts in kernels, which does not vary.
void nvml::nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned* megahertz) {
  const uint32_t kilohertz = deviceFor(device).capabilities().clockKilohertz;
  expect(type < NVML_CLOCK_COUNT);
  expect(type == NVML_CLOCK_SM || type == NVML_CLOCK_GRAPHICS, Status::NotSupported);
  pointee(megahertz) = kilohertz / 1000;
}

void nvml::nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type,
                                     unsigned* megahertz) {
  nvml::nvmlDeviceGetClockInfo(device, type, megahertz);
}

void nvml::nvmlDeviceGetP2PStatus(nvmlDevice_t device, nvmlDevice_t peer,
                                  nvmlGpuP2PCapsIndex_t ability, nvmlGpuP2PStatus_t* status) {
  indexOf(peer);
  expect(ability < NVML_P2P_CAPS_INDEX_UNKNOWN);
  const bool namesLink =
      ability == NVML_P2P_CAPS_INDEX_NVLINK || ability == NVML_P2P_CAPS_INDEX_PCI;
  storeProperty(device, status, namesLink ? NVML_P2P_STATUS_NOT_SUPPORTED : NVML_P2P_STATUS_OK);
}

/// No core is known to be nearer than another, so these are all that the process may use.
void nvml::nvmlDeviceGetCpuAffinity(nvmlDevice_t device, unsigned wordCount, unsigned long* mask) {
  indexOf(device);
  expect(wordCount > 0);
  const std::span<unsigned long> words = listOf(mask, wordCount);
  // The system refuses a mask that is too short for the machine, and NVML cuts it.
  constexpr size_t kMostCores = 8192;
  std::vector<unsigned long> allowed(std::max<size_t>(wordCount, kMostCores / ULONG_WIDTH));
  expect(sched_getaffinity(getpid(), allowed.size() * sizeof allowed[0],
                           reinterpret_cast<cpu_set_t*>(allowed.data())) == 0,
         Status::OperatingSystem);
  std::copy_n(allowed.begin(), words.size(), words.begin());
}

void nvml::nvmlDeviceGetCpuAffinityWithinScope(nvmlDevice_t device, unsigned wordCount,
                                               unsigned long* mask, nvmlAffinityScope_t scope) {
  expect(scope <= NVML_AFFINITY_SCOPE_SOCKET);
  nvml::nvmlDeviceGetCpuAffinity(device, wordCount, mask);
}

/// Each field has a status of its own, which is where callers look.
REFUSES void nvml::nvmlDeviceGetFieldValues(nvmlDevice_t device, int count,
                                            nvmlFieldValue_t* values) {
  indexOf(device);
  expect(count >= 0);
  for (nvmlFieldValue_t& value : listOf(values, count)) {
    value = {
        .fieldId = value.fieldId, .scopeId = value.scopeId, .nvmlReturn = NVML_ERROR_NOT_SUPPORTED};
  }
}

}  // namespace anywarp
