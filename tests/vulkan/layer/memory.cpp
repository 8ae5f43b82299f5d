#include "memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <mutex>

#include "address_space.h"
#include "device.h"
#include "pages.h"
#include "settings.h"

namespace pretend {
namespace {

constexpr uint64_t kSparseBlockBytes = 64 << 10;
constexpr uint64_t kBufferAlignment = 16;
constexpr uint64_t kImportAlignment = 4096;

struct Accounts {
  std::mutex mutex;
  std::array<uint64_t, VK_MAX_MEMORY_HEAPS> usage{};
  uint64_t live = 0;
  uint64_t attempts = 0;
};
constinit Accounts accounts;

/// An allocation's place in its heap, and in the count of allocations.
class Charge {
 public:
  Charge(uint32_t heap, uint64_t bytes) : heap_(heap), bytes_(bytes) {
    const std::scoped_lock lock(accounts.mutex);
    check(accounts.live < profile().limits.allocations ? VK_SUCCESS : VK_ERROR_TOO_MANY_OBJECTS);
    if (++accounts.attempts == settings().failAllocation ||
        bytes > budgetOf(heap) - accounts.usage.at(heap)) {
      trace("exhausted heap=%u bytes=%lu", heap, bytes);
      throw Failure{VK_ERROR_OUT_OF_DEVICE_MEMORY};
    }
    accounts.usage.at(heap) += bytes;
    ++accounts.live;
  }
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge() {
    const std::scoped_lock lock(accounts.mutex);
    accounts.usage[heap_] -= bytes_;
    --accounts.live;
  }

 private:
  uint32_t heap_;
  uint64_t bytes_;
};

}  // namespace
}  // namespace pretend

struct VkDeviceMemory_T {
  /// `file` holds the pages, unless it is negative.
  VkDeviceMemory_T(const VkMemoryAllocateInfo& info, uint64_t pageBytes, int file, bool isCharged)
      : type(pretend::profile().types.at(info.memoryTypeIndex)),
        bytes(info.allocationSize),
        pages(file < 0 ? pretend::Pages(pretend::roundUp(bytes, pageBytes))
                       : pretend::Pages(pretend::roundUp(bytes, pageBytes), file)),
        charge(type.heap, isCharged ? pretend::roundUp(bytes, pageBytes) : 0),
        addresses(bytes, pageBytes, 0) {}

  pretend::MemoryType type;
  uint64_t bytes;
  pretend::Pages pages;
  pretend::Charge charge;
  pretend::AddressRange addresses;
  bool isForeign = false;  // the program's shared memory, in place of `pages`
  std::byte* mapping = nullptr;
};

struct VkBuffer_T {
  uint64_t bytes;
  std::optional<pretend::AddressRange> sparse;
  uint64_t address = 0;
  bool takesFiles = false;  // memory that can be exported as one, or was imported from one
};

namespace pretend {
namespace {

uint32_t typesWith(VkMemoryPropertyFlags flags) {
  uint32_t bits = 0;
  for (uint32_t index = 0; const MemoryType& type : profile().types) {
    bits |= (type.takesBuffers && (type.flags & flags) == flags ? 1U : 0U) << index++;
  }
  return bits;
}

/// Large allocations get it only at their ends, so that most of their pages stay untouched.
void scribbleOn(std::span<std::byte> memory) {
  constexpr size_t kMebibyte = 1 << 20;
  const size_t edge =
      memory.size() <= kMebibyte ? memory.size() : std::min(memory.size() / 32, 4 * kMebibyte);
  std::memset(memory.data(), 0xD5, edge);
  std::memset(memory.last(edge).data(), 0xD5, edge);
}

void import(VkDeviceMemory_T& memory, std::byte* host) {
  require(reinterpret_cast<uint64_t>(host) % kImportAlignment == 0 &&
              memory.bytes % kImportAlignment == 0,
          "imported memory is not whole pages");
  require((memory.type.flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT) != 0,
          "host memory is imported as a type that it cannot have");
  const Mapping mapping = mappingOf(host, memory.bytes);
  if (mapping == Mapping::Missing ||
      (mapping != Mapping::Anonymous && profile().importsOnlyAnonymous)) {
    throw Failure{VK_ERROR_INVALID_EXTERNAL_HANDLE};
  }
  memory.isForeign = mapping == Mapping::Shared;
  if (!memory.isForeign) {
    memory.pages.standInFor(host);
  } else if (mremap(host, 0, memory.bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                    onHost(memory.addresses.start())) == MAP_FAILED) {
    throw Failure{VK_ERROR_INVALID_EXTERNAL_HANDLE};
  }
}

/// Maps a part of the memory at `place`, or anywhere if that is null.
std::byte* mapAgain(const VkDeviceMemory_T& memory, void* place, uint64_t offset, uint64_t bytes) {
  if (!memory.isForeign) {
    return memory.pages.map(place, offset, bytes);
  }
  void* alias = mremap(onHost(memory.addresses.start() + offset), 0, bytes,
                       MREMAP_MAYMOVE | (place != nullptr ? MREMAP_FIXED : 0), place);
  check(alias != MAP_FAILED ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY);
  return static_cast<std::byte*>(alias);
}

/// What follows the pages in their file. Vulkan wants an import to repeat it.
struct FileLabel {
  uint64_t bytes;
  uint64_t type;

  bool operator==(const FileLabel&) const = default;
};

/// The file of memory that is exportable or imported from one. Otherwise it is negative.
int fileFor(VkDevice device, const VkMemoryAllocateInfo& info,
            const VkImportMemoryFdInfoKHR* imported) {
  if (imported == nullptr &&
      findIn<std::byte>(&info, VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO) == nullptr) {
    return -1;
  }
  deviceOf(device).requireEnabled(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME);
  const FileLabel label{info.allocationSize, info.memoryTypeIndex};
  const auto end = static_cast<off_t>(roundUp(label.bytes, profile().addresses.pageBytes));
  if (imported != nullptr) {
    FileLabel found{};
    require(pread(imported->fd, &found, sizeof found, end) == sizeof found && found == label,
            "memory is imported with another size or type than it was exported with");
    return fcntl(imported->fd, F_DUPFD_CLOEXEC, 0);
  }
  const int file = memfd_create("pretended-exportable-memory", MFD_CLOEXEC);
  check(pwrite(file, &label, sizeof label, end) > 0 ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY);
  return file;
}

void exportMemory(VkDevice /*device*/, const VkMemoryGetFdInfoKHR* info, int* out) {
  const int file = info->memory->pages.ownFile();
  require(file >= 0 && info->handleType == kFileHandle,
          "memory is exported that was not made for it");
  *out = fcntl(file, F_DUPFD_CLOEXEC, 0);
  check(*out >= 0 ? VK_SUCCESS : VK_ERROR_TOO_MANY_OBJECTS);
}

void allocateMemory(VkDevice device, const VkMemoryAllocateInfo* info,
                    const VkAllocationCallbacks* /*allocator*/, VkDeviceMemory* out) {
  require(info->memoryTypeIndex < profile().types.size(), "there is no such memory type");
  require(info->allocationSize <= profile().limits.allocationBytes,
          "an allocation is past maxMemoryAllocationSize");
  const auto* imported = findIn<VkImportMemoryHostPointerInfoEXT>(
      info, VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT);
  const auto* file =
      findIn<VkImportMemoryFdInfoKHR>(info, VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR);
  auto memory = std::make_unique<VkDeviceMemory_T>(*info, profile().addresses.pageBytes,
                                                   fileFor(device, *info, file), file == nullptr);
  const uint64_t address = memory->addresses.start();
  memory->pages.map(onHost(address), 0, memory->addresses.bytes());
  if (imported != nullptr) {
    deviceOf(device).requireEnabled(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME);
    import(*memory, static_cast<std::byte*>(imported->pHostPointer));
  } else if (file != nullptr) {
    close(file->fd);  // only an import that succeeds takes it
  } else {
    scribbleOn({onHost(address), memory->bytes});
  }
  trace("allocate heap=%u type=%u bytes=%lu address=%#lx imported=%d", memory->type.heap,
        info->memoryTypeIndex, memory->bytes, address, imported != nullptr ? 1 : 0);
  *out = memory.release();
}

void freeMemory(VkDevice /*device*/, VkDeviceMemory memory,
                const VkAllocationCallbacks* /*allocator*/) {
  if (memory == nullptr) {
    return;
  }
  trace("free heap=%u bytes=%lu", memory->type.heap, memory->bytes);
  if (memory->mapping != nullptr) {
    munmap(memory->mapping, memory->addresses.bytes());
  }
  delete memory;
}

void mapMemory2(VkDevice device, const VkMemoryMapInfo* info, void** out) {
  VkDeviceMemory_T& memory = *info->memory;
  require((memory.type.flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0,
          "memory that is not host-visible is mapped");
  require(memory.mapping == nullptr, "memory is mapped twice");
  void* place = nullptr;
  if ((info->flags & VK_MEMORY_MAP_PLACED_BIT_EXT) != 0) {
    deviceOf(device).requireEnabled("memoryMapPlaced");
    place = findIn<VkMemoryMapPlacedInfoEXT>(info, VK_STRUCTURE_TYPE_MEMORY_MAP_PLACED_INFO_EXT)
                ->pPlacedAddress;
    const uint64_t page = profile().addresses.pageBytes;
    require(reinterpret_cast<uint64_t>(place) % page == 0 && memory.bytes % page == 0,
            "a placed map is not aligned to minPlacedMemoryMapAlignment");
    require(info->offset == 0 && (info->size == VK_WHOLE_SIZE || info->size == memory.bytes),
            "a part of an allocation is placed, without memoryMapRangePlaced");
  }
  memory.mapping = mapAgain(memory, place, 0, memory.addresses.bytes());
  *out = memory.mapping + info->offset;
}

void mapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize bytes,
               VkMemoryMapFlags flags, void** out) {
  const VkMemoryMapInfo info{
      VK_STRUCTURE_TYPE_MEMORY_MAP_INFO, nullptr, flags, memory, offset, bytes};
  mapMemory2(device, &info, out);
}

void unmapMemory2(VkDevice device, const VkMemoryUnmapInfo* info) {
  VkDeviceMemory_T& memory = *info->memory;
  require(memory.mapping != nullptr, "memory that is not mapped is unmapped");
  if ((info->flags & VK_MEMORY_UNMAP_RESERVE_BIT_EXT) != 0) {
    deviceOf(device).requireEnabled("memoryUnmapReserve");
    makeInaccessible(memory.mapping, memory.addresses.bytes());
  } else {
    munmap(memory.mapping, memory.addresses.bytes());
  }
  memory.mapping = nullptr;
}

void unmapMemory(VkDevice device, VkDeviceMemory memory) {
  const VkMemoryUnmapInfo info{VK_STRUCTURE_TYPE_MEMORY_UNMAP_INFO, nullptr, 0, memory};
  unmapMemory2(device, &info);
}

/// Every type that can be mapped is coherent.
void flushRanges(VkDevice /*device*/, uint32_t /*count*/, const VkMappedMemoryRange* /*ranges*/) {}

void getHostPointerTypes(VkDevice /*device*/, VkExternalMemoryHandleTypeFlagBits /*type*/,
                         const void* /*pointer*/, VkMemoryHostPointerPropertiesEXT* properties) {
  properties->memoryTypeBits = typesWith(VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
}

void createBuffer(VkDevice handle, const VkBufferCreateInfo* info,
                  const VkAllocationCallbacks* /*allocator*/, VkBuffer* out) {
  require(info->size <= profile().limits.bufferBytes, "a buffer is past maxBufferSize");
  auto buffer = std::make_unique<VkBuffer_T>();
  buffer->bytes = info->size;
  const auto* external = findIn<VkExternalMemoryBufferCreateInfo>(
      info, VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO);
  buffer->takesFiles = external != nullptr && (external->handleTypes & kFileHandle) != 0;
  require(!buffer->takesFiles || info->flags == 0 || profile().sharesSparseBuffers,
          "a sparse buffer is made for external memory");
  if ((info->flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT) != 0) {
    const Device& device = deviceOf(handle);
    device.requireEnabled("sparseBinding");
    if ((info->flags & VK_BUFFER_CREATE_SPARSE_RESIDENCY_BIT) != 0) {
      device.requireEnabled("sparseResidencyBuffer");
    }
    if ((info->flags & VK_BUFFER_CREATE_SPARSE_ALIASED_BIT) != 0) {
      device.requireEnabled("sparseResidencyAliased");
    }
    buffer->address = buffer->sparse.emplace(info->size, kSparseBlockBytes, info->flags).start();
    trace("reserve bytes=%lu address=%#lx", info->size, buffer->address);
  }
  *out = buffer.release();
}

VkMemoryRequirements requirementsOf(uint64_t bytes, bool isSparse) {
  const uint64_t alignment = isSparse ? kSparseBlockBytes : kBufferAlignment;
  return {roundUp(bytes, alignment), alignment, typesWith(0)};
}

void getRequirements(VkDevice /*device*/, VkBuffer buffer, VkMemoryRequirements* out) {
  *out = requirementsOf(buffer->bytes, buffer->sparse.has_value());
}

void getRequirements2(VkDevice device, const VkBufferMemoryRequirementsInfo2* info,
                      VkMemoryRequirements2* out) {
  getRequirements(device, info->buffer, &out->memoryRequirements);
}

void getRequirementsAhead(VkDevice /*device*/, const VkDeviceBufferMemoryRequirements* info,
                          VkMemoryRequirements2* out) {
  const VkBufferCreateInfo& buffer = *info->pCreateInfo;
  out->memoryRequirements =
      requirementsOf(buffer.size, (buffer.flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT) != 0);
}

void requireBindable(VkBuffer buffer, const VkDeviceMemory_T& memory, uint64_t offset,
                     uint64_t bytes) {
  require(buffer->takesFiles || memory.pages.ownFile() < 0,
          "external memory is bound to a buffer that was not made for it");
  require(memory.type.takesBuffers, "a buffer is bound to a type that it cannot have");
  require(offset <= memory.bytes && bytes <= memory.bytes - offset,
          "a buffer is bound past the end of its memory");
}

void bindBuffer(VkDevice /*device*/, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
  require(buffer->address == 0, "a buffer that is sparse or bound is bound");
  require(offset % kBufferAlignment == 0, "a buffer is bound at an odd offset");
  requireBindable(buffer, *memory, offset, roundUp(buffer->bytes, kBufferAlignment));
  buffer->address = memory->addresses.start() + offset;
}

void bindBuffers(VkDevice device, uint32_t count, const VkBindBufferMemoryInfo* infos) {
  for (const VkBindBufferMemoryInfo& info : std::span(infos, count)) {
    bindBuffer(device, info.buffer, info.memory, info.memoryOffset);
  }
}

VkDeviceAddress getAddress(VkDevice /*device*/, const VkBufferDeviceAddressInfo* info) {
  return info->buffer->address;
}

}  // namespace

uint64_t budgetOf(uint32_t heap) {
  const uint64_t bytes = profile().heaps.at(heap).size;
  return bytes - bytes / 16;
}

uint64_t usageOf(uint32_t heap) {
  const std::scoped_lock lock(accounts.mutex);
  return accounts.usage.at(heap);
}

std::span<std::byte> partOf(VkBuffer buffer, uint64_t offset, uint64_t bytes) {
  require(buffer->address != 0, "a command uses a buffer that has no memory");
  bytes = bytes == VK_WHOLE_SIZE ? (buffer->bytes - offset) / 4 * 4 : bytes;
  require(offset <= buffer->bytes && bytes <= buffer->bytes - offset,
          "a command reaches past the end of a buffer");
  return {onHost(buffer->address + offset), bytes};
}

std::function<void()> prepareBinding(VkBuffer buffer, const VkSparseMemoryBind& bind) {
  require(buffer->sparse.has_value(), "a buffer that is not sparse is bound sparsely");
  require((bind.resourceOffset | bind.size | bind.memoryOffset) % kSparseBlockBytes == 0,
          "a sparse binding is not whole blocks");
  require(bind.size != 0 && bind.resourceOffset + bind.size <= buffer->sparse->bytes(),
          "a sparse binding is not within its buffer");
  if (bind.memory != nullptr) {
    requireBindable(buffer, *bind.memory, bind.memoryOffset, bind.size);
  }
  return [bind, address = buffer->address + bind.resourceOffset] {
    if (bind.memory != nullptr) {
      mapAgain(*bind.memory, onHost(address), bind.memoryOffset, bind.size);
    } else {
      makeInaccessible(onHost(address), bind.size);
    }
    trace("%s bytes=%lu address=%#lx", bind.memory != nullptr ? "bind" : "unbind", bind.size,
          address);
  };
}

EntryPoints memoryEntryPoints() {
  return {
      PRETEND_ENTRY(vkAllocateMemory, allocateMemory),
      PRETEND_ENTRY(vkFreeMemory, freeMemory),
      PRETEND_ENTRY(vkGetMemoryFdKHR, exportMemory),
      PRETEND_ENTRY(vkMapMemory, mapMemory),
      PRETEND_ENTRY(vkMapMemory2KHR, mapMemory2),
      PRETEND_ENTRY(vkUnmapMemory, unmapMemory),
      PRETEND_ENTRY(vkUnmapMemory2KHR, unmapMemory2),
      PRETEND_ENTRY(vkFlushMappedMemoryRanges, flushRanges),
      PRETEND_ENTRY(vkInvalidateMappedMemoryRanges, flushRanges),
      PRETEND_ENTRY(vkGetMemoryHostPointerPropertiesEXT, getHostPointerTypes),
      PRETEND_ENTRY(vkCreateBuffer, createBuffer),
      PRETEND_ENTRY(vkDestroyBuffer, destroy<VkBuffer>),
      PRETEND_ENTRY(vkGetBufferMemoryRequirements, getRequirements),
      PRETEND_ENTRY(vkGetBufferMemoryRequirements2, getRequirements2),
      PRETEND_ENTRY(vkGetDeviceBufferMemoryRequirements, getRequirementsAhead),
      PRETEND_ENTRY(vkBindBufferMemory, bindBuffer),
      PRETEND_ENTRY(vkBindBufferMemory2, bindBuffers),
      PRETEND_ENTRY(vkGetBufferDeviceAddress, getAddress),
  };
}

}  // namespace pretend
