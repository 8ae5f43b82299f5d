// Memory, pools and events that are shared with other processes.
#include "runtime/memory/interprocess.h"

#include <fcntl.h>

#include <cstring>

#include "api/driver/memory/location.h"
#include "runtime/interprocess_event.h"
#include "runtime/memory/mapping.h"
#include "runtime/memory/pool.h"

namespace anywarp {
namespace {

using namespace api;

/// The API's handles are 64 opaque bytes.
template <typename Opaque, typename Ours>
Opaque wrapped(const Ours& ours) {
  static_assert(sizeof(Ours) <= sizeof(Opaque));
  Opaque opaque{};
  std::memcpy(&opaque, &ours, sizeof ours);
  return opaque;
}

template <typename Ours>
Ours unwrapped(const auto& opaque) {
  Ours ours;
  std::memcpy(static_cast<void*>(&ours), &opaque, sizeof ours);
  return ours;
}

/// The program owns the descriptor that it is given, and keeps the one that it gives.
File duplicate(int descriptor) {
  File copy(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  expect(static_cast<bool>(copy));
  return copy;
}

void storeDescriptor(void* output, CUmemAllocationHandleType type, const PhysicalMemory& memory) {
  expect(output != nullptr && isExportable(type));
  *static_cast<int*>(output) = duplicate(memory.descriptor()).release();
}

std::shared_ptr<PhysicalMemory> importDescriptor(VisibleDevice& device, void* descriptor,
                                                 CUmemAllocationHandleType type) {
  expect(isExportable(type));
  return device.virtualMemory().import(duplicate(static_cast<int>(addressOf(descriptor))));
}

}  // namespace

void driver::cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) {
  currentContext();
  const std::shared_ptr<const Allocation> allocation = allocations().find(address);
  expect(handle != nullptr && allocation && allocation->origin == Origin::Allocated);
  *handle = wrapped<CUipcMemHandle>(exportAllocation(*allocation));
}

void driver::cuIpcOpenMemHandle_v2(CUdeviceptr* address, CUipcMemHandle handle, unsigned flags) {
  pointee(address) = 0;
  expect(flags <= CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
  *address = openAllocation(currentContext(), unwrapped<MemoryHandle>(handle));
}

void driver::cuIpcCloseMemHandle(CUdeviceptr address) { closeAllocation(address); }

void driver::cuIpcGetEventHandle(CUipcEventHandle* handle, CUevent event) {
  const auto shared = std::dynamic_pointer_cast<InterprocessEvent>(handles<Event>().get(event));
  expect(shared != nullptr, Status::InvalidHandle);
  pointee(handle) = wrapped<CUipcEventHandle>(shared->handle());
}

void driver::cuIpcOpenEventHandle(CUevent* event, CUipcEventHandle handle) {
  pointee(event) = nullptr;
  storeHandle(event, adopt<Event>(std::make_shared<InterprocessEvent>(
                         currentContext(), unwrapped<EventHandle>(handle))));
}

void driver::cuMemExportToShareableHandle(void* output, CUmemGenericAllocationHandle handle,
                                          CUmemAllocationHandleType type,
                                          unsigned long long flags) {
  expect(flags == 0);
  storeDescriptor(output, type,
                  *handles<MemoryObject>().get(pointerTo(handle), Status::InvalidValue)->memory);
}

void driver::cuMemImportFromShareableHandle(CUmemGenericAllocationHandle* handle, void* descriptor,
                                            CUmemAllocationHandleType type) {
  pointee(handle) = 0;
  VisibleDevice& device = visibleDevice(0);
  *handle = addressOf(handles<MemoryObject>().add(
      std::make_shared<MemoryObject>(device, importDescriptor(device, descriptor, type))));
}

void driver::cuMemPoolExportToShareableHandle(void* output, CUmemoryPool handle,
                                              CUmemAllocationHandleType type,
                                              unsigned long long flags) {
  const auto pool = handles<MemoryPool>().get(handle, Status::InvalidValue);
  expect(flags == 0 && pool->options().exportable && output != nullptr && isExportable(type));
  *static_cast<int*>(output) = exportPool(*pool).release();
}

void driver::cuMemPoolImportFromShareableHandle(CUmemoryPool* handle, void* descriptor,
                                                CUmemAllocationHandleType type,
                                                unsigned long long flags) {
  pointee(handle) = nullptr;
  expect(flags == 0);
  VisibleDevice& device = visibleDevice(0);
  const MemoryPool::Options options{.importedFrom = importDescriptor(device, descriptor, type)};
  storeHandle(handle, MemoryPool::create(device, options).get());
}

void driver::cuMemPoolExportPointer(CUmemPoolPtrExportData* data, CUdeviceptr address) {
  const std::shared_ptr<const Allocation> allocation = allocations().find(address);
  expect(data != nullptr && allocation && allocation->base == address && allocation->pool &&
         allocation->pool->options().exportable);
  *data = wrapped<CUmemPoolPtrExportData>(exportAllocation(*allocation));
}

void driver::cuMemPoolImportPointer(CUdeviceptr* address, CUmemoryPool handle,
                                    CUmemPoolPtrExportData* data) {
  pointee(address) = 0;
  const auto pool = handles<MemoryPool>().get(handle, Status::InvalidValue);
  *address = importPoolAllocation(pool, pointee(pool->options().importedFrom.get()),
                                  unwrapped<MemoryHandle>(pointee(data)));
}

}  // namespace anywarp
