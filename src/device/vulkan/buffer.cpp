#include "device/vulkan/buffer.h"

#include <sys/mman.h>

#include <cerrno>

#include "support/error.h"

namespace anywarp::vulkan {
namespace {

constexpr auto kHostHandle = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
constexpr int kFixedNoReplace = 0x100000;  // newer than the oldest headers that we build with
constexpr uint64_t kPageBytes = 4096;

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
      if ((allowed >> type & 1) != 0 &&
          (physical.memory.memoryTypes[type].propertyFlags & wanted) == wanted) {
        return type;
      }
    }
  }
  fail(Status::NotSupported, "{} has no memory of the kind needed.", physical.adapter.name);
}

}  // namespace

Buffer::Buffer(const LogicalDevice& device, uint64_t bytes, Placement placement)
    : device_(device), bytes_(bytes) {
  create(placement, nullptr);
}

Buffer::Buffer(const LogicalDevice& device, std::span<std::byte> memory)
    : device_(device), bytes_(memory.size()) {
  create(Placement::Host, memory.data());
}

Buffer::~Buffer() {
  destroy(parts_);
  if (reservation_ != nullptr) {
    munmap(reservation_, bytes_ + address() % kPageBytes);
  }
}

/// A buffer whose address is taken on the host is held on to, so that the next gets another.
void Buffer::create(Placement placement, void* imported) {
  constexpr size_t kMostTries = 8;
  std::vector<Parts> tries;
  const auto destroyTries = [&] {
    for (const Parts& parts : tries) {
      destroy(parts);
    }
  };
  try {
    do {
      if (tries.size() == kMostTries) {
        fail(Status::OutOfMemory, "the Vulkan driver only gives addresses that the host uses.");
      }
      allocate(tries.emplace_back(), placement, imported);
    } while (!reserveOnHost(tries.back().address));
    if (placement != Placement::Device && imported == nullptr) {
      check(loader().vkMapMemory(device_.handle(), tries.back().memory, 0, VK_WHOLE_SIZE, 0,
                                 reinterpret_cast<void**>(&mapped_)),
            "map memory");
    }
  } catch (...) {
    destroyTries();
    throw;
  }
  parts_ = tries.back();
  tries.pop_back();
  destroyTries();
}

void Buffer::allocate(Parts& parts, Placement placement, void* imported) const {
  const Loader& vk = loader();
  const VkExternalMemoryBufferCreateInfo external{
      VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, nullptr, kHostHandle};
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .pNext = imported != nullptr ? &external : nullptr,
      .size = bytes_,
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
               VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  check(vk.vkCreateBuffer(device_.handle(), &info, nullptr, &parts.buffer), "create a buffer");
  VkMemoryRequirements needs{};
  vk.vkGetBufferMemoryRequirements(device_.handle(), parts.buffer, &needs);
  if (imported != nullptr) {
    VkMemoryHostPointerPropertiesEXT host{VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
    check(vk.vkGetMemoryHostPointerPropertiesEXT(device_.handle(), kHostHandle, imported, &host),
          "use the host's memory");
    needs.memoryTypeBits &= host.memoryTypeBits;
    needs.size = bytes_;
  }
  const VkImportMemoryHostPointerInfoEXT import{
      VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, nullptr, kHostHandle, imported};
  const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                        imported != nullptr ? &import : nullptr,
                                        VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo allocation{
      VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size,
      memoryTypeFor(device_.physical(), needs.memoryTypeBits, placement)};
  check(vk.vkAllocateMemory(device_.handle(), &allocation, nullptr, &parts.memory),
        "allocate memory");
  check(vk.vkBindBufferMemory(device_.handle(), parts.buffer, parts.memory, 0), "bind memory");
  const VkBufferDeviceAddressInfo query{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr,
                                        parts.buffer};
  parts.address = vk.vkGetBufferDeviceAddress(device_.handle(), &query);
}

bool Buffer::reserveOnHost(uint64_t address) {
  if (!device_.traits().hardware) {
    return true;  // the address is that of the driver's own memory on the host
  }
  void* wanted = reinterpret_cast<void*>(address / kPageBytes * kPageBytes);
  const uint64_t bytes = bytes_ + address % kPageBytes;
  void* got = mmap(wanted, bytes, PROT_NONE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | kFixedNoReplace, -1, 0);
  if (got == MAP_FAILED) {
    return errno != EEXIST;  // otherwise the host cannot have such an address
  }
  if (got != wanted) {  // an old kernel takes it as a hint
    munmap(got, bytes);
    return address >> 47 != 0;
  }
  reservation_ = got;
  return true;
}

void Buffer::destroy(const Parts& parts) const {
  if (driverMayBeGone()) {
    return;
  }
  device_.vk().vkDestroyBuffer(device_.handle(), parts.buffer, nullptr);
  device_.vk().vkFreeMemory(device_.handle(), parts.memory, nullptr);
}

}  // namespace anywarp::vulkan
