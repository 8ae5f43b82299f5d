#include "api/abi_cast.h"
#include "api/objects.h"
#include "cudart_api.h"
#include "runtime/code/registry.h"
#include "runtime/memory/allocation.h"

namespace anywarp {

using namespace api;

void cudart::cudaMallocPitch(void** pointer, size_t* pitch, size_t rowBytes, size_t rows) {
  driver::cuMemAllocPitch_v2(abiCast<CUdeviceptr*>(pointer), pitch, rowBytes, rows, 16);
}

void cudart::cudaMalloc3D(cudaPitchedPtr* box, cudaExtent extent) {
  pointee(box) = {.xsize = extent.width, .ysize = extent.height};
  size_t rows = 0;
  expect(!__builtin_mul_overflow(extent.height, extent.depth, &rows), Status::OutOfMemory);
  cudart::cudaMallocPitch(&box->ptr, &box->pitch, extent.width, rows);
}

void cudart::cudaMemPoolExportToShareableHandle(void* output, cudaMemPool_t pool,
                                                cudaMemAllocationHandleType type, unsigned flags) {
  driver::cuMemPoolExportToShareableHandle(output, pool, abiCast<CUmemAllocationHandleType>(type),
                                           flags);
}

void cudart::cudaMemPoolImportFromShareableHandle(cudaMemPool_t* pool, void* descriptor,
                                                  cudaMemAllocationHandleType type,
                                                  unsigned flags) {
  driver::cuMemPoolImportFromShareableHandle(pool, descriptor,
                                             abiCast<CUmemAllocationHandleType>(type), flags);
}

void cudart::cudaGetSymbolAddress(void** pointer, const void* symbol) {
  pointee(pointer) = pointerTo(registry().variable(symbol, currentContext()).address);
}

void cudart::cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  pointee(bytes) = registry().variable(symbol, currentContext()).bytes;
}

void cudart::cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  void* same = const_cast<void*>(pointer);
  pointee(attributes) = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, same};
  const std::shared_ptr<const Allocation> allocation = allocations().find(addressOf(pointer));
  if (!allocation) {
    return;
  }
  const int device = allocation->device->ordinal();
  if (allocation->kind == MemoryKind::Device) {
    *attributes = {cudaMemoryTypeDevice, device, same, nullptr};
  } else {
    const bool managed = allocation->kind == MemoryKind::Managed;
    *attributes = {managed ? cudaMemoryTypeManaged : cudaMemoryTypeHost, device, same, same};
  }
}

}  // namespace anywarp
