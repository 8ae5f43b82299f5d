#include "runtime/memory/pool.h"

#include "api/coverage.h"
#include "api/driver/memory/location.h"
#include "api/messages.h"
#include "runtime/stream.h"

namespace anywarp {
namespace {

using namespace api;

std::shared_ptr<MemoryPool> poolFor(CUmemoryPool handle) {
  return handles<MemoryPool>().get(handle, Status::InvalidValue);
}

MemoryKind kindAt(const CUmemLocation& location, CUmemAllocationType type) {
  if (type == CU_MEM_ALLOCATION_TYPE_MANAGED) {
    return MemoryKind::Managed;
  }
  expect(type == CU_MEM_ALLOCATION_TYPE_PINNED && location.type != CU_MEM_LOCATION_TYPE_INVALID);
  return location.type == CU_MEM_LOCATION_TYPE_DEVICE ? MemoryKind::Device : MemoryKind::Pinned;
}

bool isPolicy(CUmemPool_attribute attribute) {
  return attribute >= CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES &&
         attribute <= CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES;
}

uint64_t countOf(const MemoryPool& pool, CUmemPool_attribute attribute) {
  switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
      return pool.releaseThreshold();
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
      return pool.reserved.current();
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
      return pool.reserved.high();
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
      return pool.used.current();
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
      return pool.used.high();
    default:
      reject(Status::InvalidValue);
  }
}

}  // namespace

void driver::cuMemAllocAsync(CUdeviceptr* address, size_t bytes, CUstream handle) {
  pointee(address) = 0;
  const std::shared_ptr<Stream> stream = streamFor(handle);
  *address = allocateInStream(
      *stream, *currentPool(stream->context().visibleDevice(), MemoryKind::Device), bytes);
  noteAllocationSucceeded();
}

void driver::cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool,
                                     CUstream stream) {
  pointee(address) = 0;
  *address = allocateInStream(*streamFor(stream), *poolFor(pool), bytes);
  noteAllocationSucceeded();
}

void driver::cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  freeInStream(*streamFor(stream), address);
}

void driver::cuMemPoolCreate(CUmemoryPool* handle, const CUmemPoolProps* properties) {
  pointee(handle) = nullptr;
  const CUmemPoolProps& p = pointee(properties);
  const MemoryPool::Options options{kindAt(p.location, p.allocType), p.maxSize,
                                    isExportable(p.handleTypes)};
  storeHandle(handle, MemoryPool::create(deviceAt(p.location), options).get());
}

void driver::cuMemPoolDestroy(CUmemoryPool pool) { poolFor(pool)->destroy(); }

void driver::cuMemPoolTrimTo(CUmemoryPool pool, size_t bytes) { poolFor(pool)->trimTo(bytes); }

void driver::cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute,
                                   void* value) {
  const std::shared_ptr<MemoryPool> pool = poolFor(handle);
  if (isPolicy(attribute)) {
    pool->policies[attribute] = pointee(static_cast<int*>(value));
    return;
  }
  const uint64_t count = pointee(static_cast<uint64_t*>(value));
  if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
    pool->setReleaseThreshold(count);
    return;
  }
  const bool used = attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH;
  expect(count == 0 && (used || attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH));
  (used ? pool->used : pool->reserved).resetHigh();
}

void driver::cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute,
                                   void* value) {
  const std::shared_ptr<MemoryPool> pool = poolFor(handle);
  if (isPolicy(attribute)) {
    pointee(static_cast<int*>(value)) =
        !pool->policies.contains(attribute) || pool->policies[attribute];
  } else {
    pointee(static_cast<uint64_t*>(value)) = countOf(*pool, attribute);
  }
}

/// It is only read back: every device can reach every pool.
NO_EFFECT void driver::cuMemPoolSetAccess(CUmemoryPool handle, const CUmemAccessDesc* grants,
                                          size_t count) {
  const std::shared_ptr<MemoryPool> pool = poolFor(handle);
  for (const CUmemAccessDesc& grant : listOf(grants, count)) {
    pool->access[deviceAt(grant.location).ordinal()] = accessFrom(grant.flags);
  }
}

void driver::cuMemPoolGetAccess(CUmemAccess_flags* flags, CUmemoryPool handle,
                                CUmemLocation* location) {
  const std::shared_ptr<MemoryPool> pool = poolFor(handle);
  const auto found = pool->access.find(deviceAt(pointee(location)).ordinal());
  pointee(flags) = flagsFor(found == pool->access.end() ? Access::None : found->second);
}

void driver::cuMemGetDefaultMemPool(CUmemoryPool* pool, CUmemLocation* location,
                                    CUmemAllocationType type) {
  const CUmemLocation& at = pointee(location);
  storeHandle(pool, defaultPool(deviceAt(at), kindAt(at, type)).get());
}

void driver::cuMemGetMemPool(CUmemoryPool* pool, CUmemLocation* location,
                             CUmemAllocationType type) {
  const CUmemLocation& at = pointee(location);
  storeHandle(pool, currentPool(deviceAt(at), kindAt(at, type)).get());
}

void driver::cuMemSetMemPool(CUmemLocation* location, CUmemAllocationType type,
                             CUmemoryPool handle) {
  const std::shared_ptr<MemoryPool> pool = poolFor(handle);
  const CUmemLocation& at = pointee(location);
  expect(&pool->device() == &deviceAt(at) && pool->options().kind == kindAt(at, type));
  setCurrentPool(pool);
}

void driver::cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  storeHandle(pool, defaultPool(visibleDevice(device), MemoryKind::Device).get());
}

void driver::cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) {
  storeHandle(pool, currentPool(visibleDevice(device), MemoryKind::Device).get());
}

void driver::cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool) {
  CUmemLocation location{CU_MEM_LOCATION_TYPE_DEVICE, device};
  driver::cuMemSetMemPool(&location, CU_MEM_ALLOCATION_TYPE_PINNED, pool);
}

}  // namespace anywarp
