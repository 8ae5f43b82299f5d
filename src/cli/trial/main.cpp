// anywarp-trial: a small CUDA program that checks its own answers, for `anywarp doctor`.

#include <cuda.h>
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

/// Each block of 64 threads adds its squares to a total, through shuffles and shared memory.
constexpr const char* kSumOfSquares = R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry sum_of_squares(.param .u64 values, .param .u64 total) {
  .shared .align 4 .f32 second;
  .reg .b32 %thread, %index, %distance;
  .reg .b64 %place;
  .reg .f32 %sum, %other;
  .reg .pred %p;
  mov.u32 %thread, %tid.x;
  mov.u32 %index, %ctaid.x;
  mad.lo.u32 %index, %index, 64, %thread;
  ld.param.u64 %place, [values];
  mad.wide.u32 %place, %index, 4, %place;
  ld.global.f32 %sum, [%place];
  mul.f32 %sum, %sum, %sum;
  mov.u32 %distance, 16;
fold:
  shfl.sync.bfly.b32 %other, %sum, %distance, 31, -1;
  add.f32 %sum, %sum, %other;
  shr.u32 %distance, %distance, 1;
  setp.ne.u32 %p, %distance, 0;
  @%p bra fold;
  setp.eq.u32 %p, %thread, 32;
  @%p st.shared.f32 [second], %sum;
  bar.sync 0;
  setp.ne.u32 %p, %thread, 0;
  @%p ret;
  ld.shared.f32 %other, [second];
  add.f32 %sum, %sum, %other;
  ld.param.u64 %place, [total];
  red.global.add.f32 [%place], %sum;
  ret;
})";

constexpr int kCount = 256;  // small enough for every sum to be exact
constexpr float kSquares = (kCount - 1.0) * kCount * (2.0 * kCount - 1) / 6;

/// Finds each library by its name, as a program does, so that the loader is tried too.
template <typename... Arguments>
void call(const char* library, const char* function, Arguments... arguments) {
  void* handle = dlopen(library, RTLD_NOW);
  void* address = handle != nullptr ? dlsym(handle, function) : nullptr;
  if (address == nullptr) {
    throw std::runtime_error(dlerror());
  }
  if (const int code = reinterpret_cast<int (*)(Arguments...)>(address)(arguments...)) {
    throw std::runtime_error(std::string(function) + " returned " + std::to_string(code));
  }
}

void driver(const char* function, auto... arguments) {
  call("libcuda.so.1", function, arguments...);
}

CUdeviceptr upload(const std::vector<float>& values) {
  CUdeviceptr address = 0;
  driver("cuMemAlloc_v2", &address, sizeof(float) * values.size());
  driver("cuMemcpyHtoD_v2", address, values.data(), sizeof(float) * values.size());
  return address;
}

void expectAt(CUdeviceptr address, float expected) {
  float found = 0;
  driver("cuMemcpyDtoH_v2", &found, address, sizeof found);
  if (found != expected) {
    throw std::runtime_error("the answer is " + std::to_string(found) + ", and should be " +
                             std::to_string(expected));
  }
}

void tryKernels(CUdeviceptr values, CUdeviceptr total) {
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  driver("cuModuleLoadData", &module, kSumOfSquares);
  driver("cuModuleGetFunction", &kernel, module, "sum_of_squares");
  std::array<void*, 2> parameters{&values, &total};
  driver("cuLaunchKernel", kernel, kCount / 64, 1, 1, 64, 1, 1, 0, nullptr, parameters.data(),
         nullptr);
  expectAt(total, kSquares);
}

void tryBlas(CUdeviceptr values, CUdeviceptr total) {
  constexpr const char* kBlas = "libcublas.so.13";
  const float one = 1;
  void* handle = nullptr;
  call(kBlas, "cublasCreate_v2", &handle);
  call(kBlas, "cublasSgemm_v2", handle, 0, 0, 1, 1, kCount, &one, values, 1, values, kCount, &one,
       total, 1);
  expectAt(total, kSquares);
}

void tryCollectives(CUdeviceptr values, CUdeviceptr total) {
  constexpr const char* kNccl = "libnccl.so.2";
  constexpr int kFloat = 7;
  constexpr int kSum = 0;
  std::array<void*, 2> ranks{};
  const std::array<int, 2> devices{};
  call(kNccl, "ncclCommInitAll", ranks.data(), 2, devices.data());
  call(kNccl, "ncclGroupStart");
  for (size_t rank = 0; rank < ranks.size(); ++rank) {
    call(kNccl, "ncclReduce", values + sizeof(float) * (rank + 5), total, size_t{1}, kFloat, kSum,
         0, ranks.at(rank), nullptr);
  }
  call(kNccl, "ncclGroupEnd");
  expectAt(total, 5 + 6);
  for (void* rank : ranks) {
    call(kNccl, "ncclCommDestroy", rank);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string part = argc == 2 ? argv[1] : "";
  if (part != "kernels" && part != "blas" && part != "nccl") {
    throw std::runtime_error("usage: anywarp run -- anywarp-trial kernels|blas|nccl");
  }
  CUcontext context = nullptr;
  driver("cuInit", 0);
  driver("cuDevicePrimaryCtxRetain", &context, 0);
  driver("cuCtxSetCurrent", context);
  std::vector<float> values(kCount);
  std::iota(values.begin(), values.end(), 0);
  const auto library = part == "blas" ? tryBlas : tryCollectives;
  (part == "kernels" ? tryKernels : library)(upload(values), upload({0}));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
