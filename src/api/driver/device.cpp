#include <algorithm>
#include <array>
#include <bit>

#include "api/objects.h"
#include "protocol/services.h"
#include "runtime/code/capability.h"
#include "runtime/code/launch.h"
#include "runtime/code/module_host.h"
#include "runtime/identity.h"
#include "runtime/memory/array.h"
#include "support/settings.h"

namespace anywarp {
namespace {

using namespace api;

constexpr int kMaxLinearTexels = 1 << 28;
constexpr int kMaxLayeredWidth = 32768;
constexpr int kMaxLayers = 2048;
constexpr int kWidth = kMaxArrayWidth;
constexpr int kHeight = kMaxArrayHeight;
constexpr int kDepth = kMaxArrayDepth;

struct Constant {
  CUdevice_attribute attribute;
  int value;
};

#define ATTRIBUTE(name, value) \
  Constant { CU_DEVICE_ATTRIBUTE_##name, value }

/// Any attribute that is neither here nor computed is 0: a feature that we lack.
constexpr std::array kConstants{
    ATTRIBUTE(MAX_THREADS_PER_BLOCK, kMaxBlockThreads),
    ATTRIBUTE(MAX_BLOCK_DIM_X, kMaxBlock.x),
    ATTRIBUTE(MAX_BLOCK_DIM_Y, kMaxBlock.y),
    ATTRIBUTE(MAX_BLOCK_DIM_Z, kMaxBlock.z),
    ATTRIBUTE(MAX_GRID_DIM_X, kMaxGrid.x),
    ATTRIBUTE(MAX_GRID_DIM_Y, kMaxGrid.y),
    ATTRIBUTE(MAX_GRID_DIM_Z, kMaxGrid.z),
    ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK, kDefaultSharedBytes),
    ATTRIBUTE(MAX_REGISTERS_PER_BLOCK, 65536),
    ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR, 65536),
    ATTRIBUTE(TOTAL_CONSTANT_MEMORY, 65536),
    ATTRIBUTE(WARP_SIZE, kWarpSize),
    ATTRIBUTE(MAX_PITCH, INT32_MAX),
    // Programs divide by these two. They are nominal: two channels of DDR4-3200.
    ATTRIBUTE(MEMORY_CLOCK_RATE, 1600000),
    ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH, 128),
    ATTRIBUTE(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 2),
    ATTRIBUTE(HOST_NUMA_ID, -1),
    ATTRIBUTE(NUMA_ID, -1),
    ATTRIBUTE(MEM_SYNC_DOMAIN_COUNT, 1),

    ATTRIBUTE(GPU_OVERLAP, 1),
    ATTRIBUTE(ASYNC_ENGINE_COUNT, 2),
    ATTRIBUTE(COMPUTE_PREEMPTION_SUPPORTED, 1),
    ATTRIBUTE(GLOBAL_L1_CACHE_SUPPORTED, 1),
    ATTRIBUTE(LOCAL_L1_CACHE_SUPPORTED, 1),
    ATTRIBUTE(UNIFIED_ADDRESSING, 1),
    ATTRIBUTE(CAN_MAP_HOST_MEMORY, 1),
    ATTRIBUTE(HOST_REGISTER_SUPPORTED, 1),
    ATTRIBUTE(READ_ONLY_HOST_REGISTER_SUPPORTED, 1),
    ATTRIBUTE(MANAGED_MEMORY, 1),
    ATTRIBUTE(CONCURRENT_MANAGED_ACCESS, 1),
    ATTRIBUTE(MEMORY_POOLS_SUPPORTED, 1),
    ATTRIBUTE(HOST_MEMORY_POOLS_SUPPORTED, 1),
    ATTRIBUTE(IPC_EVENT_SUPPORTED, 1),
    ATTRIBUTE(CAN_USE_64_BIT_STREAM_MEM_OPS, 1),
    ATTRIBUTE(CAN_USE_STREAM_WAIT_VALUE_NOR, 1),
    ATTRIBUTE(STREAM_PRIORITIES_SUPPORTED, 1),

    ATTRIBUTE(TEXTURE_ALIGNMENT, 512),
    ATTRIBUTE(TEXTURE_PITCH_ALIGNMENT, 32),
    ATTRIBUTE(SURFACE_ALIGNMENT, 512),
    ATTRIBUTE(CAN_TEX2D_GATHER, 1),
    ATTRIBUTE(MAXIMUM_TEXTURE1D_WIDTH, kWidth),
    ATTRIBUTE(MAXIMUM_TEXTURE1D_LINEAR_WIDTH, kMaxLinearTexels),
    ATTRIBUTE(MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH, kMaxLayeredWidth),
    ATTRIBUTE(MAXIMUM_TEXTURE1D_LAYERED_WIDTH, kMaxLayeredWidth),
    ATTRIBUTE(MAXIMUM_TEXTURE1D_LAYERED_LAYERS, kMaxLayers),
    ATTRIBUTE(MAXIMUM_TEXTURE2D_WIDTH, kWidth),
    ATTRIBUTE(MAXIMUM_TEXTURE2D_HEIGHT, kHeight),
    ATTRIBUTE(MAXIMUM_TEXTURE2D_LINEAR_WIDTH, kWidth),
    ATTRIBUTE(MAXIMUM_TEXTURE2D_LINEAR_HEIGHT, kHeight),
    ATTRIBUTE(MAXIMUM_TEXTURE2D_LINEAR_PITCH, kWidth * 16),
    ATTRIBUTE(MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH, kMaxLayeredWidth),
    ATTRIBUTE(MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT, kMaxLayeredWidth),
    ATTRIBUTE(MAXIMUM_TEXTURE2D_GATHER_WIDTH, kMaxLayeredWidth),
    ATTRIBUTE(MAXIMUM_TEXTURE2D_GATHER_HEIGHT, kMaxLayeredWidth),
    ATTRIBUTE(MAXIMUM_TEXTURE2D_LAYERED_WIDTH, kMaxLayeredWidth),
    ATTRIBUTE(MAXIMUM_TEXTURE2D_LAYERED_HEIGHT, kMaxLayeredWidth),
    ATTRIBUTE(MAXIMUM_TEXTURE2D_LAYERED_LAYERS, kMaxLayers),
    ATTRIBUTE(MAXIMUM_TEXTURE3D_WIDTH, kDepth),
    ATTRIBUTE(MAXIMUM_TEXTURE3D_HEIGHT, kDepth),
    ATTRIBUTE(MAXIMUM_TEXTURE3D_DEPTH, kDepth),
    ATTRIBUTE(MAXIMUM_TEXTURECUBEMAP_WIDTH, kMaxLayeredWidth),
    ATTRIBUTE(MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH, kMaxLayeredWidth),
    ATTRIBUTE(MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS, kMaxLayers / 6 * 6),
    ATTRIBUTE(MAXIMUM_SURFACE1D_WIDTH, kWidth),
    ATTRIBUTE(MAXIMUM_SURFACE1D_LAYERED_WIDTH, kMaxLayeredWidth),
    ATTRIBUTE(MAXIMUM_SURFACE1D_LAYERED_LAYERS, kMaxLayers),
    ATTRIBUTE(MAXIMUM_SURFACE2D_WIDTH, kWidth),
    ATTRIBUTE(MAXIMUM_SURFACE2D_HEIGHT, kHeight),
    ATTRIBUTE(MAXIMUM_SURFACE2D_LAYERED_WIDTH, kMaxLayeredWidth),
    ATTRIBUTE(MAXIMUM_SURFACE2D_LAYERED_HEIGHT, kMaxLayeredWidth),
    ATTRIBUTE(MAXIMUM_SURFACE2D_LAYERED_LAYERS, kMaxLayers),
    ATTRIBUTE(MAXIMUM_SURFACE3D_WIDTH, kDepth),
    ATTRIBUTE(MAXIMUM_SURFACE3D_HEIGHT, kDepth),
    ATTRIBUTE(MAXIMUM_SURFACE3D_DEPTH, kDepth),
    ATTRIBUTE(MAXIMUM_SURFACECUBEMAP_WIDTH, kMaxLayeredWidth),
    ATTRIBUTE(MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH, kMaxLayeredWidth),
    ATTRIBUTE(MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS, kMaxLayers / 6 * 6),
};

#undef ATTRIBUTE

uint32_t attributeOf(const VisibleDevice& device, CUdevice_attribute attribute) {
  const Capabilities& capabilities = device.capabilities();
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return reportedCapability().number / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return reportedCapability().number % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return capabilities.multiprocessors;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
      return capabilities.clockKilohertz;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
    case CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE:
    case CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE:
      return capabilities.cacheBytes;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return reportedSharedBytes(capabilities);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
      return multiprocessorSharedBytes(capabilities);
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK:
      return reportedCapability().reservedSharedBytes;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
      return reportedCapability().multiprocessorThreads;
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
      return capabilities.runsSideBySide;
    case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH:
      return capabilities.launchesCooperatively;
    // Below 9.0 these work too, but a program that hears of them may pick a kernel with no body.
    case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH:
      return capabilities.maxClusterBlocks > 1 && reportedCapability().number >= 90;
    case CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED:
      return capabilities.copiesTensors && reportedCapability().number >= 90;
    case CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM:
    case CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED:
      return capabilities.reachesHostMemory && !settings().check;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR:
      return multiprocessorBlocks(capabilities);
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
      return device.device().virtualMemory() != nullptr;
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED:
      return capabilities.exportsPhysicalMemory;
    case CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES:  // a file descriptor's bit is 1
      return capabilities.sharesAllocations;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID:
      return pciBusOf(device.physicalIndex());
    case CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD_GROUP_ID:
      return device.physicalIndex();
    default:
      expect(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
      const auto* constant = std::ranges::find(kConstants, attribute, &Constant::attribute);
      return constant == kConstants.end() ? 0 : constant->value;
  }
}

/// Kernels ask for attributes too.
[[gnu::constructor]] void offerAttributes() {
  readDeviceAttribute = [](int device, int attribute) {
    expect(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
    return attributeOf(visibleDevice(device), static_cast<CUdevice_attribute>(attribute));
  };
}

}  // namespace

void driver::cuDeviceGetCount(int* count) { pointee(count) = deviceCount(); }

void driver::cuDeviceGet(CUdevice* device, int ordinal) {
  pointee(device) = visibleDevice(ordinal).ordinal();
}

void driver::cuDeviceGetName(char* name, int capacity, CUdevice device) {
  storeText(name, capacity, visibleDevice(device).name());
}

void driver::cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  pointee(uuid) = std::bit_cast<CUuuid>(uuidOf(visibleDevice(device).physicalIndex()));
}

void driver::cuDeviceTotalMem_v2(size_t* bytes, CUdevice device) {
  pointee(bytes) = visibleDevice(device).capabilities().memoryBytes;
}

void driver::cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  pointee(value) = static_cast<int>(attributeOf(visibleDevice(device), attribute));
}

void driver::cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  driver::cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  driver::cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

void driver::cuDeviceGetProperties(CUdevprop* properties, CUdevice device) {
  const auto get = [&](CUdevice_attribute attribute) {
    return static_cast<int>(attributeOf(visibleDevice(device), attribute));
  };
  pointee(properties) = {.maxThreadsPerBlock = kMaxBlockThreads,
                         .maxThreadsDim = {kMaxBlock.x, kMaxBlock.y, kMaxBlock.z},
                         .maxGridSize = {kMaxGrid.x, kMaxGrid.y, kMaxGrid.z},
                         .sharedMemPerBlock = kDefaultSharedBytes,
                         .totalConstantMemory = get(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY),
                         .SIMDWidth = kWarpSize,
                         .memPitch = get(CU_DEVICE_ATTRIBUTE_MAX_PITCH),
                         .regsPerBlock = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
                         .clockRate = get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
                         .textureAlign = get(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT)};
}

void driver::cuDeviceGetTexture1DLinearMaxWidth(size_t* width, CUarray_format /*format*/,
                                                unsigned /*channels*/, CUdevice device) {
  pointee(width) =
      attributeOf(visibleDevice(device), CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH);
}

void driver::cuDeviceGetExecAffinitySupport(int* supported, CUexecAffinityType /*type*/,
                                            CUdevice device) {
  visibleDevice(device);
  pointee(supported) = 0;
}

void driver::cuDeviceGetPCIBusId(char* text, int capacity, CUdevice device) {
  storeText(text, capacity, pciAddressOf(visibleDevice(device).physicalIndex()));
}

void driver::cuDeviceGetByPCIBusId(CUdevice* device, const char* text) {
  const int index = indexAtPciAddress(text);
  for (int ordinal = 0; ordinal < deviceCount(); ++ordinal) {
    if (visibleDevice(ordinal).physicalIndex() == index) {
      pointee(device) = ordinal;
      return;
    }
  }
  reject(Status::InvalidDevice);
}

void driver::cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  pointee(can) = &visibleDevice(device) != &visibleDevice(peer);
}

void driver::cuDeviceGetP2PAttribute(int* value, CUdevice_P2PAttribute attribute, CUdevice source,
                                     CUdevice destination) {
  expect(&visibleDevice(source) != &visibleDevice(destination), Status::InvalidDevice);
  expect(attribute > 0 &&
         attribute <= CU_DEVICE_P2P_ATTRIBUTE_ONLY_PARTIAL_NATIVE_ATOMIC_SUPPORTED);
  pointee(value) = attribute != CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK &&
                   attribute != CU_DEVICE_P2P_ATTRIBUTE_ONLY_PARTIAL_NATIVE_ATOMIC_SUPPORTED;
}

}  // namespace anywarp
