// Sums 0 to 999 in a kernel, and prints that and the driver's version. It registers and launches
// that as nvcc's output does, with only the functions that every release of the runtime has, so
// that one object links against any of them.
#include <stdio.h>

typedef struct {
  unsigned x, y, z;
} Size;

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names
void** __cudaRegisterFatBinary(const void* image);
void __cudaRegisterFatBinaryEnd(void** module);
void __cudaRegisterFunction(void** module, const void* stub, const char* symbol, const char* name,
                            int threadLimit, void*, void*, void*, void*, void*);
// NOLINTEND(bugprone-reserved-identifier)
int cudaMalloc(void** memory, size_t bytes);
int cudaMemset(void* memory, int value, size_t bytes);
int cudaMemcpy(void* to, const void* from, size_t bytes, int direction);
int cudaLaunchKernel(const void* stub, Size grid, Size block, void** arguments, size_t shared,
                     void* stream);
int cudaFree(void* memory);
int cudaDriverGetVersion(int* version);

static const char kPtx[] =
    ".version 7.0 .target sm_80 .address_size 64\n"
    ".entry sum(.param .u64 total) {\n"
    "  .reg .b32 %r; .reg .b64 %rd;\n"
    "  ld.param.u64 %rd, [total]; mov.u32 %r, %tid.x; red.add.u32 [%rd], %r; ret;\n"
    "}\n";

int main(void) {
  static const char stub = 0;
  void* total = NULL;
  int sum = 0;
  if (cudaMalloc(&total, sizeof sum) != 0) {
    return 1;
  }
  void** module = __cudaRegisterFatBinary(kPtx);
  __cudaRegisterFunction(module, &stub, "sum", "sum", -1, NULL, NULL, NULL, NULL, NULL);
  __cudaRegisterFatBinaryEnd(module);
  void* arguments[] = {(void*)&total};
  const int deviceToHost = 2;
  const int failed =
      cudaMemset(total, 0, sizeof sum) ||
      cudaLaunchKernel(&stub, (Size){1, 1, 1}, (Size){1000, 1, 1}, arguments, 0, NULL) ||
      cudaMemcpy(&sum, total, sizeof sum, deviceToHost) || cudaFree(total);
  int driver = 0;
  cudaDriverGetVersion(&driver);
  printf("%d %d\n", sum, driver);
  return failed;
}
