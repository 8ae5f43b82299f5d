// Rank 1 of 2. Reads the unique id from standard input, adds 2 to an all-reduce, and waits for the
// end of its input.
#include <nccl.h>

#include <cstdio>

int main() {
  ncclUniqueId id;
  ncclComm_t handle = nullptr;
  int* term = nullptr;
  if (std::fread(&id, sizeof id, 1, stdin) != 1 ||
      cudaMallocManaged(&term, sizeof(int)) != cudaSuccess ||
      ncclCommInitRank(&handle, 2, id, 1) != ncclSuccess) {
    return 2;
  }
  *term = 2;
  ncclAllReduce(term, term, 1, ncclInt, ncclSum, handle, nullptr);
  cudaDeviceSynchronize();
  std::getchar();
  return *term == 3 ? 0 : 1;
}
