#include "api/ipc_peer.h"

#include <cstdio>

#include "api/driver_harness.h"
#include "api/kernels.h"

namespace harness {
namespace {

CUdeviceptr open(PeerRequest& request) {
  constexpr auto kType = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  void* descriptor = reinterpret_cast<void*>(intptr_t{request.descriptor});
  CUdeviceptr address = 0;
  if (request.kind == PeerRequest::Kind::Allocation) {
    check(cuIpcOpenMemHandle(&address, request.memory, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
  } else if (request.kind == PeerRequest::Kind::Pool) {
    CUmemoryPool pool = nullptr;
    check(cuMemPoolImportFromShareableHandle(&pool, descriptor, kType, 0));
    check(cuMemPoolImportPointer(&address, pool, &request.pointer));
  } else {
    CUmemGenericAllocationHandle memory = 0;
    check(cuMemImportFromShareableHandle(&memory, descriptor, kType));
    check(cuMemAddressReserve(&address, request.bytes, 0, 0, 0));
    check(cuMemMap(address, request.bytes, 0, memory, 0));
    const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, 0},
                                 CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    check(cuMemSetAccess(address, request.bytes, &access, 1));
  }
  return address;
}

void serve(PeerRequest request) {
  const Module kernels(kKernels);
  const CUdeviceptr address = open(request);
  if (request.hasEvent) {
    CUevent event = nullptr;
    check(cuIpcOpenEventHandle(&event, request.event));
    check(cuStreamWaitEvent(nullptr, event, 0));
  }
  check(kernels.launch("step", {}, address, 2));
  std::fclose(stdout);  // says that the launch is queued
  check(cuCtxSynchronize());
  if (request.kind == PeerRequest::Kind::Allocation) {
    check(cuIpcCloseMemHandle(address));
  }
}

}  // namespace
}  // namespace harness

int main() try {
  harness::PeerRequest request;
  if (std::fread(&request, sizeof request, 1, stdin) != 1) {
    return 2;
  }
  harness::serve(request);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
