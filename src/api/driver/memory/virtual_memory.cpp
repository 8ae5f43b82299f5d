#include "api/driver/memory/location.h"
#include "api/messages.h"
#include "runtime/memory/mapping.h"

namespace anywarp {
namespace {

using namespace api;

VisibleDevice& deviceOf(const CUmemAllocationProp& properties) {
  expect(properties.type == CU_MEM_ALLOCATION_TYPE_PINNED);
  expect(properties.location.type == CU_MEM_LOCATION_TYPE_DEVICE, Status::NotSupported);
  return visibleDevice(properties.location.id);
}

}  // namespace

void driver::cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp* properties,
                                           CUmemAllocationGranularity_flags /*which*/) {
  deviceAt(pointee(properties).location);
  pointee(bytes) = kMappingGranularity;
}

void driver::cuMemAddressReserve(CUdeviceptr* address, size_t bytes, size_t alignment,
                                 CUdeviceptr hint, unsigned long long flags) {
  pointee(address) = 0;
  expect(flags == 0);
  *address = reserveAddresses(visibleDevice(0), bytes, alignment, hint);
}

void driver::cuMemAddressFree(CUdeviceptr address, size_t bytes) {
  releaseAddresses(address, bytes);
}

void driver::cuMemCreate(CUmemGenericAllocationHandle* handle, size_t bytes,
                         const CUmemAllocationProp* properties, unsigned long long flags) {
  pointee(handle) = 0;
  expect(flags == 0 && bytes > 0 && bytes % kMappingGranularity == 0);
  VisibleDevice& device = deviceOf(pointee(properties));
  const bool exportable = isExportable(properties->requestedHandleTypes);
  *handle = addressOf(handles<MemoryObject>().add(
      std::make_shared<MemoryObject>(device, device.virtualMemory().create(bytes, exportable))));
  noteAllocationSucceeded();
}

void driver::cuMemRelease(CUmemGenericAllocationHandle handle) {
  if (--handles<MemoryObject>().get(pointerTo(handle), Status::InvalidValue)->references == 0) {
    handles<MemoryObject>().remove(pointerTo(handle));
  }
}

void driver::cuMemRetainAllocationHandle(CUmemGenericAllocationHandle* handle, void* pointer) {
  pointee(handle) = 0;
  const std::shared_ptr<MemoryObject> object = objectAt(addressOf(pointer));
  ++object->references;
  *handle = addressOf(handles<MemoryObject>().add(object));
}

void driver::cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties,
                                                    CUmemGenericAllocationHandle handle) {
  const auto object = handles<MemoryObject>().get(pointerTo(handle), Status::InvalidValue);
  pointee(properties) = {CU_MEM_ALLOCATION_TYPE_PINNED,
                         object->memory->isExportable() ? CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
                                                        : CU_MEM_HANDLE_TYPE_NONE,
                         {CU_MEM_LOCATION_TYPE_DEVICE, object->device.ordinal()}};
}

void driver::cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                      CUmemGenericAllocationHandle handle, unsigned long long flags) {
  expect(flags == 0);
  mapMemory(address, bytes, handles<MemoryObject>().get(pointerTo(handle), Status::InvalidValue),
            offset);
}

void driver::cuMemUnmap(CUdeviceptr address, size_t bytes) { unmapMemory(address, bytes); }

void driver::cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc* grants,
                            size_t count) {
  for (const CUmemAccessDesc& grant : listOf(grants, count)) {
    setAccess(address, bytes, deviceAt(grant.location), accessFrom(grant.flags));
  }
}

void driver::cuMemGetAccess(unsigned long long* flags, const CUmemLocation* location,
                            CUdeviceptr address) {
  pointee(flags) = flagsFor(accessAt(address, deviceAt(pointee(location))));
}

}  // namespace anywarp
