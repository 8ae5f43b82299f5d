// Allocating and freeing.
#include "api/call.h"
#include "api/messages.h"
#include "api/objects.h"
#include "runtime/graph/capture.h"
#include "runtime/memory/checking.h"

namespace anywarp {
namespace {

using namespace api;

constexpr uint64_t kPitchAlignment = 512;

/// Only the runtime API takes a size of 0 for device memory.
Address allocate(uint64_t bytes, MemoryKind kind, unsigned flags) {
  Context& context = currentContext();
  forbidUnsafeCall();
  if (bytes == 0) {
    expect(currentCall().api == Api::Runtime || kind == MemoryKind::Pinned);
    return 0;
  }
  const Address address = allocateMemory(context, bytes, kind, flags);
  noteAllocationSucceeded();
  return address;
}

/// Null for a null address, which may be freed.
std::shared_ptr<const Allocation> allocationToFree(Address address) {
  currentContext();
  if (address == 0) {
    return nullptr;
  }
  forbidUnsafeCall();
  std::shared_ptr<const Allocation> allocation = allocations().find(address);
  if (!allocation || allocation->base != address) {
    noteBadFree(address);
  }
  expect(allocation && allocation->base == address);
  return allocation;
}

std::shared_ptr<const Allocation> pinnedAllocation(const void* pointer) {
  std::shared_ptr<const Allocation> allocation = allocations().find(addressOf(pointer));
  expect(allocation && allocation->kind != MemoryKind::Device);
  return allocation;
}

}  // namespace

void driver::cuMemGetInfo_v2(size_t* free, size_t* total) {
  const Device& device = currentContext().device();
  storeIfWanted(free, device.freeBytes());
  storeIfWanted(total, device.capabilities().memoryBytes);
}

void driver::cuMemAlloc_v2(CUdeviceptr* address, size_t bytes) {
  pointee(address) = 0;
  *address = allocate(bytes, MemoryKind::Device, 0);
}

void driver::cuMemAllocPitch_v2(CUdeviceptr* address, size_t* pitch, size_t rowBytes, size_t rows,
                                unsigned elementBytes) {
  expect(elementBytes == 4 || elementBytes == 8 || elementBytes == 16);
  pointee(pitch) = (rowBytes + kPitchAlignment - 1) / kPitchAlignment * kPitchAlignment;
  size_t bytes = 0;
  expect(*pitch >= rowBytes && !__builtin_mul_overflow(*pitch, rows, &bytes), Status::OutOfMemory);
  driver::cuMemAlloc_v2(address, bytes);
}

void driver::cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  pointee(address) = 0;
  expect(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
  *address = allocate(bytes, MemoryKind::Managed, flags);
}

void driver::cuMemFree_v2(CUdeviceptr address) {
  if (const std::shared_ptr<const Allocation> allocation = allocationToFree(address)) {
    expect(isFreeable(*allocation));
    freeMemory(*allocation);
  }
}

void driver::cuMemHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  pointee(pointer) = nullptr;
  constexpr unsigned kKnown =
      CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
  expect((flags & ~kKnown) == 0);
  *pointer = pointerTo(allocate(bytes, MemoryKind::Pinned, flags));
}

void driver::cuMemAllocHost_v2(void** pointer, size_t bytes) {
  driver::cuMemHostAlloc(pointer, bytes, 0);
}

void driver::cuMemFreeHost(void* pointer) {
  if (const std::shared_ptr<const Allocation> allocation = allocationToFree(addressOf(pointer))) {
    expect(allocation->origin == Origin::Allocated && allocation->kind == MemoryKind::Pinned);
    freeMemory(*allocation);
  }
}

void driver::cuMemHostRegister_v2(void* pointer, size_t bytes, unsigned flags) {
  Context& context = currentContext();
  constexpr unsigned kKnown = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP |
                              CU_MEMHOSTREGISTER_IOMEMORY | CU_MEMHOSTREGISTER_READ_ONLY;
  const Address base = addressOf(pointer);
  expect(base != 0 && base + bytes > base && (flags & ~kKnown) == 0);
  const std::shared_ptr<const Allocation> known = allocations().find(base);
  expect(!known || known->origin == Origin::Registered);
  allocations().add({.base = base,
                     .bytes = bytes,
                     .kind = MemoryKind::Pinned,
                     .origin = Origin::Registered,
                     .device = &context.visibleDevice(),
                     .context = &context,
                     .flags = flags,
                     .mapping = context.device().borrow(base, bytes)});
}

void driver::cuMemHostUnregister(void* pointer) {
  currentContext();
  const std::shared_ptr<const Allocation> allocation = allocations().find(addressOf(pointer));
  expect(allocation != nullptr, Status::NotRegistered);
  expect(allocation->origin == Origin::Registered && allocation->base == addressOf(pointer));
  freeMemory(*allocation);
}

void driver::cuMemHostGetDevicePointer_v2(CUdeviceptr* address, void* pointer, unsigned flags) {
  pointee(address) = 0;
  expect(flags == 0);
  pinnedAllocation(pointer);
  *address = addressOf(pointer);
}

void driver::cuMemHostGetFlags(unsigned* flags, void* pointer) {
  const std::shared_ptr<const Allocation> allocation = pinnedAllocation(pointer);
  expect(allocation->kind == MemoryKind::Pinned);
  pointee(flags) = allocation->flags | CU_MEMHOSTALLOC_DEVICEMAP;
}

void driver::cuMemGetAddressRange_v2(CUdeviceptr* base, size_t* bytes, CUdeviceptr address) {
  const std::shared_ptr<const Allocation> allocation = allocations().find(address);
  expect(allocation != nullptr, Status::NotFound);
  storeIfWanted(base, allocation->base);
  storeIfWanted(bytes, allocation->bytes);
}

}  // namespace anywarp
