// Advice about managed memory. It is only read back, but a device may act on a prefetch.
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "api/coverage.h"
#include "api/driver/memory/location.h"
#include "runtime/memory/advice.h"
#include "runtime/memory/allocation.h"
#include "runtime/stream.h"
#include "support/bits.h"

namespace anywarp {
namespace {

using namespace api;

std::shared_ptr<const Allocation> checkManaged(Address address, uint64_t bytes) {
  std::shared_ptr<const Allocation> allocation = allocations().find(address);
  expect(allocation && allocation->kind == MemoryKind::Managed &&
         allocation->contains(address, bytes));
  return allocation;
}

void changeAdvice(Address address, uint64_t bytes, const std::function<void(PageAdvice&)>& edit) {
  const std::shared_ptr<const Allocation> allocation = checkManaged(address, bytes);
  if (bytes > 0) {
    allocation->advice->change(address - allocation->base, bytes, edit);
  }
}

PageAdvice adviceFor(Address address, uint64_t bytes) {
  expect(bytes > 0);
  const std::shared_ptr<const Allocation> allocation = checkManaged(address, bytes);
  return allocation->advice->common(address - allocation->base, bytes);
}

CUmemLocation locationOf(CUdevice device) {
  return {device == CU_DEVICE_CPU ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE,
          device};
}

MemoryPlace placeAt(const CUmemLocation& location) {
  switch (location.type) {
    case CU_MEM_LOCATION_TYPE_DEVICE:
      return {location.type, visibleDevice(location.id).ordinal()};
    case CU_MEM_LOCATION_TYPE_HOST:
      return {location.type, CU_DEVICE_CPU};
    case CU_MEM_LOCATION_TYPE_HOST_NUMA:
      expect(location.id == 0 ||
             access(formatted("/sys/devices/system/node/node{}", location.id).c_str(), F_OK) == 0);
      return {location.type, location.id};
    default:
      expect(location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT);
      unsigned node = 0;
      syscall(SYS_getcpu, nullptr, &node, nullptr);
      return {CU_MEM_LOCATION_TYPE_HOST_NUMA, static_cast<int>(node)};
  }
}

/// The host has bit 0, and the devices follow.
uint32_t accessorAt(const CUmemLocation& location) {
  expect(location.type <= CU_MEM_LOCATION_TYPE_HOST);
  return 1U << (placeAt(location).id - CU_DEVICE_CPU);
}

int idOf(const MemoryPlace& place) {
  return place.type == CU_MEM_LOCATION_TYPE_INVALID ? CU_DEVICE_INVALID : place.id;
}

int processorOf(const MemoryPlace& place) {
  return place.type == CU_MEM_LOCATION_TYPE_HOST_NUMA ? CU_DEVICE_CPU : idOf(place);
}

int valueOf(const PageAdvice& advice, CUmem_range_attribute attribute) {
  switch (attribute) {
    case CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY:
      return advice.readMostly;
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION:
      return processorOf(advice.preferred);
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE:
      return advice.preferred.type;
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID:
      return idOf(advice.preferred);
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION:
      return processorOf(advice.lastPrefetch);
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE:
      return advice.lastPrefetch.type;
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID:
      return idOf(advice.lastPrefetch);
    default:
      reject(Status::InvalidValue);
  }
}

void storeAdvice(void* output, size_t bytes, CUmem_range_attribute attribute,
                 const PageAdvice& advice) {
  expect(bytes > 0 && bytes % sizeof(int) == 0);
  const std::span<int> words = listOf(static_cast<int*>(output), bytes / sizeof(int));
  if (attribute != CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY) {
    expect(words.size() == 1);
    words.front() = valueOf(advice, attribute);
    return;
  }
  std::ranges::fill(words, CU_DEVICE_INVALID);
  size_t count = 0;
  forEachBit(advice.accessors, [&](uint32_t bit) {
    if (count < words.size()) {
      words[count++] = static_cast<int>(bit) + CU_DEVICE_CPU;
    }
  });
}

}  // namespace

NO_EFFECT void driver::cuMemAdvise_v2(CUdeviceptr address, size_t bytes, CUmem_advise advice,
                                      CUmemLocation location) {
  switch (advice) {
    case CU_MEM_ADVISE_SET_READ_MOSTLY:
    case CU_MEM_ADVISE_UNSET_READ_MOSTLY:
      return changeAdvice(address, bytes, [&](PageAdvice& page) {
        page.readMostly = advice == CU_MEM_ADVISE_SET_READ_MOSTLY;
      });
    case CU_MEM_ADVISE_SET_PREFERRED_LOCATION:
      return changeAdvice(address, bytes, [place = placeAt(location)](PageAdvice& page) {
        page.preferred = place;
      });
    case CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION:
      return changeAdvice(address, bytes, [](PageAdvice& page) { page.preferred = {}; });
    case CU_MEM_ADVISE_SET_ACCESSED_BY:
      return changeAdvice(address, bytes, [bit = accessorAt(location)](PageAdvice& page) {
        page.accessors |= bit;
      });
    default:
      expect(advice == CU_MEM_ADVISE_UNSET_ACCESSED_BY);
      return changeAdvice(address, bytes, [bit = accessorAt(location)](PageAdvice& page) {
        page.accessors &= ~bit;
      });
  }
}

NO_EFFECT void driver::cuMemAdvise(CUdeviceptr address, size_t bytes, CUmem_advise advice,
                                   CUdevice device) {
  driver::cuMemAdvise_v2(address, bytes, advice, locationOf(device));
}

void driver::cuMemPrefetchAsync_v2(CUdeviceptr address, size_t bytes, CUmemLocation location,
                                   unsigned flags, CUstream stream) {
  streamFor(stream);
  expect(flags == 0);
  changeAdvice(address, bytes,
               [place = placeAt(location)](PageAdvice& page) { page.lastPrefetch = place; });
  const bool forKernels = location.type == CU_MEM_LOCATION_TYPE_DEVICE;
  VisibleDevice& device =
      forKernels ? visibleDevice(location.id) : *checkManaged(address, bytes)->device;
  device.device().prefetch(address, bytes, forKernels);
}

void driver::cuMemPrefetchAsync(CUdeviceptr address, size_t bytes, CUdevice device,
                                CUstream stream) {
  driver::cuMemPrefetchAsync_v2(address, bytes, locationOf(device), 0, stream);
}

/// Discarded memory may hold anything, so it may keep what it held.
NO_EFFECT void driver::cuMemDiscardBatchAsync(CUdeviceptr* addresses, size_t* sizes, size_t count,
                                              unsigned long long flags, CUstream stream) {
  expect(!streamFor(stream)->isLegacy() && flags == 0);
  expect(addresses != nullptr && sizes != nullptr && count > 0);
  for (size_t index = 0; index < count; ++index) {
    checkManaged(addresses[index], sizes[index]);
  }
}

void driver::cuMemPrefetchBatchAsync(CUdeviceptr* addresses, size_t* sizes, size_t count,
                                     CUmemLocation* locations, size_t* firstUses,
                                     size_t locationCount, unsigned long long flags,
                                     CUstream stream) {
  driver::cuMemDiscardBatchAsync(addresses, sizes, count, flags, stream);  // for its checks
  const std::span<size_t> starts = listOf(firstUses, locationCount);
  expect(!starts.empty() && starts.front() == 0 && starts.back() < count &&
         std::ranges::adjacent_find(starts, std::greater_equal()) == starts.end());
  std::ranges::for_each(listOf(locations, locationCount), placeAt);
  for (size_t index = 0; index < count; ++index) {
    const size_t which = std::ranges::upper_bound(starts, index) - starts.begin() - 1;
    driver::cuMemPrefetchAsync_v2(addresses[index], sizes[index], locations[which], 0, stream);
  }
}

void driver::cuMemDiscardAndPrefetchBatchAsync(CUdeviceptr* addresses, size_t* sizes, size_t count,
                                               CUmemLocation* locations, size_t* firstUses,
                                               size_t locationCount, unsigned long long flags,
                                               CUstream stream) {
  driver::cuMemPrefetchBatchAsync(addresses, sizes, count, locations, firstUses, locationCount,
                                  flags, stream);
}

void driver::cuMemRangeGetAttribute(void* output, size_t outputBytes,
                                    CUmem_range_attribute attribute, CUdeviceptr address,
                                    size_t bytes) {
  storeAdvice(output, outputBytes, attribute, adviceFor(address, bytes));
}

void driver::cuMemRangeGetAttributes(void** outputs, size_t* outputSizes,
                                     CUmem_range_attribute* attributes, size_t count,
                                     CUdeviceptr address, size_t bytes) {
  expect(outputs != nullptr && outputSizes != nullptr && attributes != nullptr && count > 0);
  const PageAdvice advice = adviceFor(address, bytes);
  for (size_t index = 0; index < count; ++index) {
    storeAdvice(outputs[index], outputSizes[index], attributes[index], advice);
  }
}

/// The host and every stream can always reach managed memory.
NO_EFFECT void driver::cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, size_t bytes,
                                              unsigned flags) {
  const bool legacy = streamFor(stream)->isLegacy();
  expect(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST ||
         (flags == CU_MEM_ATTACH_SINGLE && !legacy));
  const std::shared_ptr<const Allocation> allocation = checkManaged(address, bytes);
  expect(bytes == 0 || bytes == allocation->bytes);
}

}  // namespace anywarp
