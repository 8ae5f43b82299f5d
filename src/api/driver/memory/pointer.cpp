// What can be asked and set about a pointer.
#include "api/driver/memory/location.h"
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
      return store<Address>(output, known ? address : 0);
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
      return store<unsigned>(output, mapped && objectAt(address)->memory->isExportable()
                                         ? CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
                                         : CU_MEM_HANDLE_TYPE_NONE);
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:  // as wide as what sets it
      return store<unsigned>(
          output, allocation.synchronousOperations() ||
                      (allocation.context != nullptr && allocation.context->synchronousOperations));
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE:
      return store<bool>(output, false);
    default:
      reject(Status::InvalidValue);
  }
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

void driver::cuPointerSetAttribute(const void* value, CUpointer_attribute attribute,
                                   CUdeviceptr address) {
  const std::shared_ptr<const Allocation> allocation = allocations().find(address);
  expect(allocation && attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS);
  const unsigned wanted = pointee(static_cast<const unsigned*>(value));
  expect(wanted <= 1);
  // The copies and fills that have already returned are promised to be complete too.
  if (!allocation->synchronousOperations().exchange(wanted != 0) && wanted != 0) {
    for (Context* context : activeContexts()) {
      Marker::endOf(context->legacyStream()->queue()).wait();
    }
  }
}

}  // namespace anywarp
