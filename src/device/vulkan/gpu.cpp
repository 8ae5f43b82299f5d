#include "device/vulkan/gpu.h"

#include <sys/mman.h>

#include <cerrno>

#include "support/error.h"

namespace anywarp::vulkan {
namespace {

constexpr auto kHostHandle = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
constexpr int kFixedNoReplace = 0x100000;  // newer than the oldest headers that we build with
constexpr uint64_t kPageBytes = 4096;

uint32_t memoryTypeFor(const Adapter& adapter, uint32_t allowed, Placement placement) {
  constexpr VkMemoryPropertyFlags kMappable =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  const VkMemoryPropertyFlags required = placement == Placement::Device ? 0 : kMappable;
  const VkMemoryPropertyFlags preferred = placement == Placement::Host
                                              ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT
                                              : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  // Of the types that fit, Vulkan lists the plainest and fastest first.
  for (const VkMemoryPropertyFlags wanted : {required | preferred, required}) {
    for (uint32_t type = 0; type < adapter.memory.memoryTypeCount; ++type) {
      if ((allowed >> type & 1) != 0 &&
          (adapter.memory.memoryTypes[type].propertyFlags & wanted) == wanted) {
        return type;
      }
    }
  }
  fail(Status::NotSupported, "{} has no memory of the kind needed.", adapter.description.name);
}

}  // namespace

Gpu::Gpu(Adapter adapter, bool statistics)
    : adapter_(std::move(adapter)), statistics_(statistics), device_(adapter_.open(statistics)) {
  loader().vkGetDeviceQueue(device_, adapter_.queueFamily, 0, &queue_);
  const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, traits().pushWords * 4};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &range};
  check(loader().vkCreatePipelineLayout(device_, &info, nullptr, &layout_), "create a layout");
}

void Gpu::run(VkCommandBuffer commands, VkSemaphore timeline, uint64_t value) {
  const VkTimelineSemaphoreSubmitInfo values{
      .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
      .signalSemaphoreValueCount = 1,
      .pSignalSemaphoreValues = &value};
  const VkSubmitInfo submission{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                .pNext = &values,
                                .commandBufferCount = 1,
                                .pCommandBuffers = &commands,
                                .signalSemaphoreCount = 1,
                                .pSignalSemaphores = &timeline};
  {
    const std::scoped_lock lock(submitting_);
    check(loader().vkQueueSubmit(queue_, 1, &submission, nullptr), "submit work");
  }
  const VkSemaphoreWaitInfo wait{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                 .semaphoreCount = 1,
                                 .pSemaphores = &timeline,
                                 .pValues = &value};
  check(loader().vkWaitSemaphores(device_, &wait, UINT64_MAX), "wait for work");
}

Buffer::Buffer(const Gpu& gpu, uint64_t bytes, Placement placement) : gpu_(gpu), bytes_(bytes) {
  create(placement, nullptr);
}

Buffer::Buffer(const Gpu& gpu, std::span<std::byte> memory) : gpu_(gpu), bytes_(memory.size()) {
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
      check(loader().vkMapMemory(gpu_.device(), tries.back().memory, 0, VK_WHOLE_SIZE, 0,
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
  check(vk.vkCreateBuffer(gpu_.device(), &info, nullptr, &parts.buffer), "create a buffer");
  VkMemoryRequirements needs{};
  vk.vkGetBufferMemoryRequirements(gpu_.device(), parts.buffer, &needs);
  if (imported != nullptr) {
    VkMemoryHostPointerPropertiesEXT host{VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
    check(vk.vkGetMemoryHostPointerPropertiesEXT(gpu_.device(), kHostHandle, imported, &host),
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
      memoryTypeFor(gpu_.adapter(), needs.memoryTypeBits, placement)};
  check(vk.vkAllocateMemory(gpu_.device(), &allocation, nullptr, &parts.memory), "allocate memory");
  check(vk.vkBindBufferMemory(gpu_.device(), parts.buffer, parts.memory, 0), "bind memory");
  const VkBufferDeviceAddressInfo query{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr,
                                        parts.buffer};
  parts.address = vk.vkGetBufferDeviceAddress(gpu_.device(), &query);
}

bool Buffer::reserveOnHost(uint64_t address) {
  if (!gpu_.traits().hardware) {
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
  gpu_.vk().vkDestroyBuffer(gpu_.device(), parts.buffer, nullptr);
  gpu_.vk().vkFreeMemory(gpu_.device(), parts.memory, nullptr);
}

}  // namespace anywarp::vulkan
