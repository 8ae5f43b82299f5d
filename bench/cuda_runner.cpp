#include <cuda.h>

#include <stdexcept>

#include "runner.h"

namespace bench {
namespace {

void check(CUresult result) {
  if (result != CUDA_SUCCESS) {
    const char* name = "unknown";
    cuGetErrorName(result, &name);
    throw std::runtime_error(name);
  }
}

class CudaRunner : public Runner {
 public:
  CudaRunner() {
    CUcontext context = nullptr;
    check(cuInit(0));
    check(cuDevicePrimaryCtxRetain(&context, 0));
    check(cuCtxSetCurrent(context));
  }

  void upload(const Workload& workload) override {
    for (const CUdeviceptr buffer : buffers_) {
      check(cuMemFree(buffer));
    }
    workload_ = &workload;
    buffers_.assign(workload.arguments().size(), 0);
    parameters_.clear();
    for (auto buffer = buffers_.begin(); const Argument& argument : workload.arguments()) {
      if (argument.kind == Argument::Kind::Value) {
        parameters_.push_back(argument.data.get());
      } else {
        check(cuMemAlloc(&*buffer, argument.bytes));
        check(cuMemcpyHtoD(*buffer, argument.data.get(), argument.bytes));
        parameters_.push_back(&*buffer);
      }
      ++buffer;
    }
  }

  void compile(const std::string& kernel, const std::string& code) override {
    CUmodule module = nullptr;
    check(cuModuleLoadData(&module, code.c_str()));
    check(cuModuleGetFunction(&function_, module, kernel.c_str()));
  }

  void run() override {
    const auto& grid = workload_->grid;
    const auto& block = workload_->block;
    check(cuLaunchKernel(function_, grid[0], grid[1], grid[2], block[0], block[1], block[2], 0,
                         nullptr, parameters_.data(), nullptr));
    check(cuStreamSynchronize(nullptr));
  }

  void download() override {
    for (auto buffer = buffers_.begin(); const Argument& argument : workload_->arguments()) {
      if (argument.kind == Argument::Kind::Output) {
        check(cuMemcpyDtoH(argument.data.get(), *buffer, argument.bytes));
      }
      ++buffer;
    }
  }

 private:
  const Workload* workload_ = nullptr;
  CUfunction function_ = nullptr;
  std::vector<CUdeviceptr> buffers_;  // 0 for a value
  std::vector<void*> parameters_;
};

}  // namespace

std::unique_ptr<Runner> makeCudaRunner() { return std::make_unique<CudaRunner>(); }

}  // namespace bench
