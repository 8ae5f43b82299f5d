#include "ranks.h"

#include <unistd.h>

namespace anywarp {
namespace {

[[gnu::constructor]] void stayOnLoopback() { setenv("NCCL_SOCKET_IFNAME", "=lo", 1); }

}  // namespace

Ranks::Ranks(int count) : handles(count), streams(count) {
  int deviceCount = 0;
  cudaGetDeviceCount(&deviceCount);
  std::vector<int> devices(count);
  for (int rank = 0; rank < count; ++rank) {
    cudaSetDevice(devices[rank] = rank % deviceCount);
    cudaStreamCreateWithFlags(&streams[rank], cudaStreamNonBlocking);
  }
  cudaSetDevice(0);
  EXPECT_NCCL(ncclCommInitAll(handles.data(), count, devices.data()));
}

Ranks::~Ranks() {
  for (ncclComm_t handle : handles) {
    EXPECT_NCCL(ncclCommDestroy(handle));
  }
  std::ranges::for_each(streams, cudaStreamDestroy);
}

void Ranks::together(const std::function<ncclResult_t(int rank)>& call) const {
  EXPECT_NCCL(ncclGroupStart());
  for (int rank = 0; rank < size(); ++rank) {
    EXPECT_NCCL(call(rank));
  }
  EXPECT_NCCL(ncclGroupEnd());
}

ncclResult_t stateAfter(ncclResult_t state, ncclComm_t handle) {
  ncclResult_t now = state;
  while (now == state && ncclCommGetAsyncError(handle, &now) == ncclSuccess) {
    usleep(1000);
  }
  return now;
}

}  // namespace anywarp
