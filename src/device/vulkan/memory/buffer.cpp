#include "device/vulkan/memory/buffer.h"

#include "device/vulkan/vulkan_settings.h"
#include "support/error.h"

namespace anywarp::vulkan {
namespace {

constexpr auto kHostHandle = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
constexpr VkExternalMemoryBufferCreateInfo kOfHostMemory{
    VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, nullptr, kHostHandle};
constexpr auto kFileHandle = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
constexpr VkExternalMemoryBufferCreateInfo kOfSharedMemory{
    VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, nullptr, kFileHandle};
constexpr VkBufferUsageFlags kUsage =
    VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
    VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
constexpr VkBufferCreateFlags kSparse = VK_BUFFER_CREATE_SPARSE_BINDING_BIT |
                                        VK_BUFFER_CREATE_SPARSE_RESIDENCY_BIT |
                                        VK_BUFFER_CREATE_SPARSE_ALIASED_BIT;

uint32_t memoryTypeFor(const PhysicalDevice& physical, uint32_t allowed, Placement placement) {
  constexpr VkMemoryPropertyFlags kMappable =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  const VkMemoryPropertyFlags required = placement == Placement::Device ? 0 : kMappable;
  const VkMemoryPropertyFlags preferred = placement == Placement::Host
                                              ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT
                                              : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  // Of the types that fit, Vulkan lists the plainest and fastest first.
  for (const VkMemoryPropertyFlags wanted : {required | preferred, required}) {
    for (uint32_t type = 0; type < physical.memory.memoryTypeCount; ++type) {
      const auto [flags, heap] = physical.memory.memoryTypes[type];
      if ((allowed >> type & 1) != 0 && (flags & wanted) == wanted &&
          (placement != Placement::Device || heap == physical.deviceHeap)) {
        return type;
      }
    }
  }
  fail(Status::NotSupported, "{} has no memory of the kind needed.", physical.adapter.name);
}

}  // namespace

uint64_t largestBufferOf(const PhysicalDevice& physical) {
  // Just under the limit, which a driver's own padding may count against.
  const uint64_t bytes = physical.largestAllocation - 1;
  return bytes - bytes % gpu::AddressRange::kBindingBytes;
}

std::string obstacleToSharing(const PhysicalDevice& physical, bool sparse) {
  if (vulkanSettings().withoutSharing) {
    return "ANYWARP_VULKAN_WITHOUT names sharing";
  }
  if (!physical.exportsFiles) {
    return "its driver lacks " VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME;
  }
  const VkPhysicalDeviceExternalBufferInfo buffer{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO, nullptr, sparse ? kSparse : 0, kUsage,
      kFileHandle};
  VkExternalBufferProperties found{VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
  loader().vkGetPhysicalDeviceExternalBufferProperties(physical.handle, &buffer, &found);
  constexpr VkExternalMemoryFeatureFlags kBothWays =
      VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT;
  if ((found.externalMemoryProperties.externalMemoryFeatures &
       (kBothWays | VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT)) == kBothWays) {
    return {};
  }
  return formatted("its driver has no external memory for {}buffers", sparse ? "sparse " : "");
}

Buffer::Buffer(const LogicalDevice& device, uint64_t bytes, VkBufferCreateFlags flags,
               const void* next)
    : device_(device), bytes_(bytes) {
  const std::vector<uint32_t> families = device.physical().queues.families();
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .pNext = next,
      .flags = flags,
      .size = bytes,
      .usage = kUsage,
      .sharingMode = families.size() > 1 ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
      .queueFamilyIndexCount = static_cast<uint32_t>(families.size()),
      .pQueueFamilyIndices = families.data()};
  check(loader().vkCreateBuffer(device.handle(), &info, nullptr, &buffer_), "create a buffer");
}

Buffer::Buffer(const LogicalDevice& device, uint64_t bytes, Placement placement)
    : Buffer(device, bytes, 0, nullptr) {
  allocate(requirements(), placement, nullptr);
  bindOwnMemory();
  if (placement != Placement::Device) {
    check(loader().vkMapMemory(device.handle(), memory_, 0, VK_WHOLE_SIZE, 0,
                               reinterpret_cast<void**>(&mapped_)),
          "map memory");
  }
}

Buffer::Buffer(const LogicalDevice& device, Shared memory)
    : Buffer(device, memory.bytes, 0, &kOfSharedMemory) {
  if (!memory.file) {
    const VkExportMemoryAllocateInfo exporting{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
                                               nullptr, kFileHandle};
    allocate(requirements(), Placement::Device, &exporting);
    bindOwnMemory();
    return;
  }
  const VkImportMemoryFdInfoKHR importing{VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR, nullptr,
                                          kFileHandle, memory.file.descriptor()};
  allocate(requirements(), Placement::Device, &importing);
  memory.file.release();  // the driver has taken it
  bindMemory();
}

Buffer::Buffer(const LogicalDevice& device, Lent memory)
    : Buffer(device, memory.size(), 0, &kOfHostMemory) {
  VkMemoryHostPointerPropertiesEXT host{VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
  check(loader().vkGetMemoryHostPointerPropertiesEXT(device.handle(), kHostHandle, memory.data(),
                                                     &host),
        "use the host's memory");
  const VkImportMemoryHostPointerInfoEXT importing{
      VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, nullptr, kHostHandle, memory.data()};
  allocate({.size = bytes_, .memoryTypeBits = requirements().memoryTypeBits & host.memoryTypeBits},
           Placement::Host, &importing);
  bindOwnMemory();
}

Buffer::Buffer(const LogicalDevice& device, Placed addresses)
    : Buffer(device, addresses.size(), 0, nullptr) {
  allocate(requirements(), Placement::Host, nullptr);
  bindOwnMemory();
  const VkMemoryMapPlacedInfoEXT place{VK_STRUCTURE_TYPE_MEMORY_MAP_PLACED_INFO_EXT, nullptr,
                                       addresses.data()};
  const VkMemoryMapInfoKHR info{.sType = VK_STRUCTURE_TYPE_MEMORY_MAP_INFO_KHR,
                                .pNext = &place,
                                .flags = VK_MEMORY_MAP_PLACED_BIT_EXT,
                                .memory = memory_,
                                .size = VK_WHOLE_SIZE};
  check(loader().vkMapMemory2KHR(device.handle(), &info, reinterpret_cast<void**>(&mapped_)),
        "map memory");
  placed_ = true;
}

Buffer::Buffer(const LogicalDevice& device, Sparse sparse)
    : Buffer(device, sparse.bytes, kSparse,
             obstacleToSharing(device.physical(), /*sparse=*/true).empty() ? &kOfSharedMemory
                                                                           : nullptr) {
  findAddress();
}

Buffer::~Buffer() {
  if (driverMayBeGone()) {
    return;
  }
  const Loader& vk = device_.vk();
  if (placed_) {  // or else the addresses would be free for anyone to take
    const VkMemoryUnmapInfoKHR info{VK_STRUCTURE_TYPE_MEMORY_UNMAP_INFO_KHR, nullptr,
                                    VK_MEMORY_UNMAP_RESERVE_BIT_EXT, memory_};
    vk.vkUnmapMemory2KHR(device_.handle(), &info);
  }
  vk.vkDestroyBuffer(device_.handle(), buffer_, nullptr);
  if (memory_ != nullptr) {
    vk.vkFreeMemory(device_.handle(), memory_, nullptr);
    device_.account(memoryType_, -accountedBytes_);
  }
}

File Buffer::exportFile() const {
  if (driverMayBeGone()) {
    fail(Status::InvalidHandle, "cannot export memory from a process that is ending.");
  }
  const VkMemoryGetFdInfoKHR info{VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, nullptr, memory_,
                                  kFileHandle};
  int descriptor = -1;
  check(loader().vkGetMemoryFdKHR(device_.handle(), &info, &descriptor), "export memory");
  return File(descriptor);
}

VkMemoryRequirements Buffer::requirements() const {
  VkMemoryRequirements needs{};
  loader().vkGetBufferMemoryRequirements(device_.handle(), buffer_, &needs);
  return needs;
}

void Buffer::allocate(const VkMemoryRequirements& needs, Placement placement,
                      const void* external) {
  const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, external,
                                        VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  memoryType_ = memoryTypeFor(device_.physical(), needs.memoryTypeBits, placement);
  const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size,
                                        memoryType_};
  VkDeviceMemory memory = nullptr;
  check(loader().vkAllocateMemory(device_.handle(), &allocation, nullptr, &memory),
        "allocate memory");
  memory_ = memory;
}

void Buffer::bindMemory() {
  check(loader().vkBindBufferMemory(device_.handle(), buffer_, memory_, 0), "bind memory");
  findAddress();
}

void Buffer::bindOwnMemory() {
  accountedBytes_ = static_cast<int64_t>(bytes_);
  device_.account(memoryType_, accountedBytes_);
  bindMemory();
}

void Buffer::findAddress() {
  const VkBufferDeviceAddressInfo query{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr,
                                        buffer_};
  address_ = loader().vkGetBufferDeviceAddress(device_.handle(), &query);
}

}  // namespace anywarp::vulkan
