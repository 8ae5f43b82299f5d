// A "report" is a vp_gpuinfo file under profiles/LunarG in KhronosGroup/Vulkan-Profiles. Those do
// not list heaps, VK_EXT_map_memory_placed or VK_KHR_shader_fma. Other paths are Mesa's, under src.
// Which buffers take external memory is from each GetPhysicalDeviceExternalBufferProperties.
// Every device is given 8 GiB, in a machine that lends it 8 more. Video queues are left out.
#include "profile.h"

namespace pretend {
namespace {

constexpr uint64_t kMebibyte = uint64_t{1} << 20;
constexpr uint64_t kGibibyte = uint64_t{1} << 30;
/// No more of a larger zone is handed out.
constexpr uint64_t kZoneBytes = 1024 * kGibibyte;

constexpr VkMemoryHeap kVideoHeap{8 * kGibibyte, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT};
constexpr VkMemoryHeap kSystemHeap{8 * kGibibyte, 0};
constexpr VkMemoryHeap kBarHeap{256 * kMebibyte, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT};

constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags kMapped =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr VkMemoryPropertyFlags kCached = kMapped | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;

constexpr VkQueueFlags kSparse = VK_QUEUE_SPARSE_BINDING_BIT;
constexpr VkQueueFlags kTransfer = kSparse | VK_QUEUE_TRANSFER_BIT;
constexpr VkQueueFlags kCompute = kTransfer | VK_QUEUE_COMPUTE_BIT;
constexpr VkQueueFlags kGeneral = kCompute | VK_QUEUE_GRAPHICS_BIT;

/// The report of an RX 570 with Mesa 26.0.6. Memory: amd/vulkan/radv_physical_device.c, for a card
/// with a small BAR. Addresses: libdrm's amdgpu/amdgpu_vamgr.c, for a chip with no upper half, and
/// amd/vulkan/winsys/amdgpu/radv_amdgpu_bo.c.
Profile radvOnGcn() {
  return {.name = "radv-gcn",
          .deviceName = "Radeon RX 570 (RADV POLARIS10)",
          .vendor = 0x1002,
          .lacks = {"VK_KHR_shader_fma", "VK_KHR_cooperative_matrix", "shaderFloat16",
                    "shaderBufferFloat32AtomicAdd"},
          .limits = {.allocationBytes = 0xFFFFFFFC,
                     .bufferBytes = 0xFFFFFFFC,
                     .sparseBytes = 274873704448,
                     .workgroups = {UINT32_MAX, 65535, 65535},
                     .sharedBytes = 65536,
                     .tickNanoseconds = 40},
          .heaps = {{kVideoHeap.size - kBarHeap.size, kVideoHeap.flags}, kSystemHeap, kBarHeap},
          .types = {{kLocal, 0},
                    {kLocal, 0, false},
                    {kMapped, 1},
                    {kLocal | kMapped, 2},
                    {kLocal | kMapped, 2, false},
                    {kCached, 1},
                    {kCached, 1, false}},
          .families = {{kGeneral, 1, 64}, {kCompute, 4, 64}, {kSparse, 1, 0}},
          .addresses = {.memory = {4 * kGibibyte, 252 * kGibibyte}, .fragmentBytes = 2 * kMebibyte},
          .importsOnlyAnonymous = true,
          .sharesSparseBuffers = true,
          .splitsFma = true};
}

/// The report of an RX 9070 XT with Mesa 26.2, and the same sources, for a card whose memory is all
/// visible. amd/vulkan/radv_buffer.c puts buffers with sparse residency in a half of their own.
Profile radvOnRdna() {
  constexpr uint64_t kStart = 0xFFFF8001'00000000;
  return {.name = "radv-rdna",
          .deviceName = "Radeon RX 9070 XT (RADV GFX1201)",
          .vendor = 0x1002,
          .limits = {.allocationBytes = 0xFFFFFFFC,
                     .bufferBytes = 0xFFFFFFFC,
                     .sparseBytes = uint64_t{1} << 47,
                     .workgroups = {UINT32_MAX, 65535, 65535},
                     .sharedBytes = 65536,
                     .tickNanoseconds = 10},
          .heaps = {kVideoHeap, kSystemHeap},
          .types = {{kLocal, 0},
                    {kLocal, 0, false},
                    {kMapped, 1},
                    {kLocal | kMapped, 0},
                    {kLocal | kMapped, 0, false},
                    {kCached, 1},
                    {kCached, 1, false}},
          .families = {{kGeneral, 1, 64}, {kCompute, 4, 64}, {kSparse, 1, 0}},
          .addresses = {.memory = {kStart, kZoneBytes},
                        .sparse = Zone{kStart | uint64_t{1} << 46, kZoneBytes},
                        .sparseFlag = VK_BUFFER_CREATE_SPARSE_RESIDENCY_BIT,
                        .fragmentBytes = 2 * kMebibyte},
          .importsOnlyAnonymous = true,
          .sharesSparseBuffers = true};
}

/// The report of an Arc A770 with Mesa 26.1.2. Memory: intel/vulkan/i915/anv_device.c. Addresses:
/// intel/vulkan/anv_va.c, whose TR-TT range has the sparse buffers, and util/vma.c.
Profile anv() {
  return {.name = "anv",
          .deviceName = "Arc A770 (ANV DG2)",
          .vendor = 0x8086,
          .lacks = {"VK_KHR_shader_fma", "shaderFloat64", "shaderSharedInt64Atomics",
                    "shaderSharedFloat32AtomicAdd", "shaderDeviceClock"},
          .limits = {.allocationBytes = 37801967616,
                     .bufferBytes = 4 * kGibibyte,
                     .sparseBytes = 17587891077120,
                     .sharedBytes = 49152,
                     .tickNanoseconds = 52.0833F},
          .heaps = {kVideoHeap, kSystemHeap},
          .types = {{kLocal, 0}, {kCached, 1}, {kLocal | kMapped, 0}},
          .families = {{kGeneral, 1, 36}},
          .addresses = {.memory = {0xFFFFEFFF'00000000 - kZoneBytes, kZoneBytes, true},
                        .sparse = Zone{0xFFFFFFFF'00000000 - kZoneBytes, kZoneBytes, true}}};
}

/// nouveau/vulkan/nvk_physical_device.c and nvk_private.h, for Turing with a small BAR. Addresses:
/// nouveau/vulkan/nvkmd/nouveau/nvkmd_nouveau.h, and util/vma.c.
Profile nvk() {
  return {.name = "nvk",
          .deviceName = "GeForce RTX 2070 (NVK TU106)",
          .vendor = 0x10DE,
          .lacks = {"VK_EXT_external_memory_host"},
          .limits = {.allocationBytes = 2 * kGibibyte,
                     .bufferBytes = 4 * kGibibyte,
                     .sparseBytes = 512 * kGibibyte,
                     .allocations = 4096,
                     .workgroupSize = {1024, 1024, 64},
                     .sharedBytes = 49152},
          .heaps = {kVideoHeap, kBarHeap, kSystemHeap},
          .types = {{kLocal, 0}, {kLocal | kMapped, 1}, {kCached, 2}},
          .families = {{kGeneral, 1, 64}, {kTransfer, 2, 64}},
          .addresses = {.memory = {4096, 256 * kGibibyte - 4096, true}}};
}

/// asahi/vulkan/hk_physical_device.c and hk_private.h. Addresses: asahi/lib/agx_device.c, and
/// agx_va.c, which follows every range with a guard page.
Profile honeykrisp() {
  return {
      .name = "honeykrisp",
      .deviceName = "Apple M1 (Honeykrisp G13G)",
      .type = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
      .vendor = VK_VENDOR_ID_MESA,
      .lacks = {"VK_EXT_external_memory_host", "VK_EXT_memory_budget", "VK_EXT_shader_atomic_float",
                "VK_KHR_shader_clock", "VK_KHR_cooperative_matrix", "shaderFloat64",
                "shaderFmaFloat64", "shaderBufferInt64Atomics", "shaderSharedInt64Atomics"},
      .limits = {.allocationBytes = 128 * kGibibyte,
                 .bufferBytes = 128 * kGibibyte,
                 .sparseBytes = 512 * kGibibyte,
                 .allocations = 4096,
                 .workgroupSize = {1024, 1024, 64},
                 .sharedBytes = 32768},
      .heaps = {kVideoHeap},
      .types = {{kLocal | kCached, 0}, {kLocal | kMapped, 0}},
      .families = {{kGeneral, 1, 64}},
      .addresses = {.memory = {128 * kGibibyte, 64 * kGibibyte, true},
                    .pageBytes = 16384,
                    .guardBytes = 16384}};
}

/// The report of an RTX 5090 with driver 610.43. Memory: an RTX 3070's, in the README of Bram
/// Stolk's MinimalVulkanCompute. For what neither says, the less helpful answer is assumed: no
/// placed maps, no fma extension, no external memory for sparse buffers, and addresses that lie
/// apart, among the host's low ones.
Profile nvidia() {
  return {
      .name = "nvidia",
      .deviceName = "GeForce RTX 5090",
      .vendor = 0x10DE,
      .lacks = {"VK_EXT_map_memory_placed", "VK_KHR_shader_fma", "shaderDenormFlushToZeroFloat32"},
      .limits = {.allocationBytes = INT64_MAX,
                 .bufferBytes = 1024 * kGibibyte,
                 .sparseBytes = 1024 * kGibibyte,
                 .workgroupSize = {1024, 1024, 64},
                 .sharedBytes = 49152},
      .heaps = {kVideoHeap, kSystemHeap, {246 * kMebibyte, kBarHeap.flags}},
      .types = {{0, 1}, {kLocal, 0}, {kMapped, 1}, {kCached, 1}, {kLocal | kMapped, 2}},
      .families = {{kGeneral, 16, 64}, {kTransfer, 2, 64}, {kCompute, 8, 64}},
      .addresses = {.memory = {64 * kMebibyte, kZoneBytes - 64 * kMebibyte}, .guardBytes = 65536}};
}

}  // namespace

std::vector<Profile> allProfiles() {
  return {radvOnGcn(), radvOnRdna(), anv(), nvk(), honeykrisp(), nvidia()};
}

}  // namespace pretend
