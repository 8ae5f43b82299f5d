// What can be asked and advised about a pointer.
#include "api/coverage.h"
#include "api/driver/memory_location.h"
#include "runtime/memory/mapping.h"
#include "runtime/stream.h"

namespace anywarp {
namespace {

using namespace api;

template <typename T>
void store(void* output, std::type_identity_t<T> value) {
  pointee(static_cast<T*>(output)) = value;
}

/// An unknown pointer has an empty allocation, and so zeros for attributes.
void storeAttribute(void* output, CUpointer_attribute attribute, Address address,
                    const Allocation& allocation) {
  const bool known = allocation.device != nullptr;
  const bool mapped = allocation.origin == Origin::Mapped;
  const AddressRange range =
      mapped ? reservationAt(address) : AddressRange{allocation.base, allocation.bytes};
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return store<Context*>(output, allocation.context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return store<unsigned>(
          output, known * (allocation.kind == MemoryKind::Pinned ? CU_MEMORYTYPE_HOST
                                                                 : CU_MEMORYTYPE_DEVICE));
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return store<Address>(output, known && kernelsCanReach(allocation) ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return store<Address>(output, allocation.kind != MemoryKind::Device ? address : 0);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID:
      return store<uint64_t>(output, allocation.id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return store<unsigned>(output, allocation.kind == MemoryKind::Managed);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return store<int>(output, known ? allocation.device->ordinal() : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
      return store<bool>(output, known && allocation.kind == MemoryKind::Device &&
                                     allocation.origin == Origin::Allocated);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return store<Address>(output, range.base);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return store<uint64_t>(output, range.bytes);
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
      return store<Address>(output, allocation.base);
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
      return store<uint64_t>(output, allocation.bytes);
    case CU_POINTER_ATTRIBUTE_MAPPED:
      return store<bool>(output, known);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return store<MemoryPool*>(output, allocation.pool.get());
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
      return store<unsigned>(output, known * flagsFor(mapped ? accessAt(address, *allocation.device)
                                                             : Access::ReadWrite));
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
      return store<unsigned>(output, mapped && objectAt(address)->memory->descriptor() >= 0
                                         ? CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
                                         : CU_MEM_HANDLE_TYPE_NONE);
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE:
      return store<bool>(output, false);
    default:
      reject(Status::InvalidValue);
  }
}

std::shared_ptr<const Allocation> checkManaged(Address address, uint64_t bytes) {
  std::shared_ptr<const Allocation> allocation = allocations().find(address);
  expect(allocation && allocation->kind == MemoryKind::Managed &&
         allocation->contains(address, bytes));
  return allocation;
}

CUmemLocation locationOf(CUdevice device) {
  return {device == CU_DEVICE_CPU ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE,
          device};
}

}  // namespace

void driver::cuPointerGetAttribute(void* output, CUpointer_attribute attribute,
                                   CUdeviceptr address) {
  const std::shared_ptr<const Allocation> allocation = allocations().find(address);
  expect(allocation != nullptr);
  expect(attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || allocation->kind != MemoryKind::Device);
  storeAttribute(output, attribute, address, *allocation);
}

void driver::cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** outputs,
                                    CUdeviceptr address) {
  expect(attributes != nullptr && outputs != nullptr);
  const std::shared_ptr<const Allocation> allocation = allocations().find(address);
  for (unsigned index = 0; index < count; ++index) {
    storeAttribute(outputs[index], attributes[index], address,
                   allocation ? *allocation : Allocation{});
  }
}

/// Managed memory never moves.
NO_EFFECT void driver::cuMemPrefetchAsync_v2(CUdeviceptr address, size_t bytes,
                                             CUmemLocation location, unsigned flags,
                                             CUstream stream) {
  streamFor(stream);
  deviceAt(location);
  expect(flags == 0 && location.type != CU_MEM_LOCATION_TYPE_INVALID);
  checkManaged(address, bytes);
}

/// Managed memory never moves.
NO_EFFECT void driver::cuMemPrefetchAsync(CUdeviceptr address, size_t bytes, CUdevice device,
                                          CUstream stream) {
  driver::cuMemPrefetchAsync_v2(address, bytes, locationOf(device), 0, stream);
}

/// Managed memory never moves.
NO_EFFECT void driver::cuMemAdvise_v2(CUdeviceptr address, size_t bytes, CUmem_advise advice,
                                      CUmemLocation location) {
  expect(advice >= CU_MEM_ADVISE_SET_READ_MOSTLY && advice <= CU_MEM_ADVISE_UNSET_ACCESSED_BY);
  const bool namesAccessor = advice >= CU_MEM_ADVISE_SET_ACCESSED_BY;
  if (namesAccessor || advice == CU_MEM_ADVISE_SET_PREFERRED_LOCATION) {
    expect(location.type != CU_MEM_LOCATION_TYPE_INVALID &&
           (!namesAccessor || location.type <= CU_MEM_LOCATION_TYPE_HOST));
    deviceAt(location);
  }
  checkManaged(address, bytes);
}

/// Managed memory never moves.
NO_EFFECT void driver::cuMemAdvise(CUdeviceptr address, size_t bytes, CUmem_advise advice,
                                   CUdevice device) {
  driver::cuMemAdvise_v2(address, bytes, advice, locationOf(device));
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
