// What one real driver reports of one GPU.
#pragma once

#include <array>
#include <optional>

#include "entry_points.h"

namespace pretend {

/// A range from which a driver takes addresses, by first fit.
struct Zone {
  uint64_t start = 0;
  uint64_t bytes = 0;
  bool fromTop = false;
};

struct Addresses {
  Zone memory;
  std::optional<Zone> sparse;  // for the buffers that have `sparseFlag`
  VkBufferCreateFlags sparseFlag = VK_BUFFER_CREATE_SPARSE_BINDING_BIT;
  uint64_t pageBytes = 4096;
  uint64_t fragmentBytes = 0;  // a range of at least this size is aligned to it
  uint64_t guardBytes = 0;     // left free after each range
};

struct MemoryType {
  VkMemoryPropertyFlags flags;
  uint32_t heap;
  bool takesBuffers = true;
};

struct QueueFamily {
  VkQueueFlags flags;
  uint32_t count;
  uint32_t timestampBits;
};

struct Limits {
  uint64_t allocationBytes;
  uint64_t bufferBytes;
  uint64_t sparseBytes;
  uint32_t allocations = UINT32_MAX;
  std::array<uint32_t, 3> workgroups{INT32_MAX, 65535, 65535};
  std::array<uint32_t, 3> workgroupSize{1024, 1024, 1024};
  uint32_t pushBytes = 256;
  uint32_t sharedBytes;  // lavapipe's 32 KiB is reported if that is less
  float tickNanoseconds = 1;
};

struct Profile {
  std::string_view name;
  std::string_view deviceName;
  VkPhysicalDeviceType type = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  uint32_t vendor;
  /// Of the extensions and features in feature_table.cpp.
  std::vector<std::string_view> lacks;
  Limits limits;
  std::vector<VkMemoryHeap> heaps;  // the first is the device's main one
  std::vector<MemoryType> types;
  std::vector<QueueFamily> families;
  Addresses addresses;
  bool importsOnlyAnonymous = false;
  bool sharesSparseBuffers = false;  // they can have exported or imported memory
  bool splitsFma = false;            // of floats
};

std::vector<Profile> allProfiles();

}  // namespace pretend
