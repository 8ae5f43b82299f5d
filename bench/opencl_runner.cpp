#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <stdexcept>

#include "runner.h"

namespace bench {
namespace {

void check(cl_int status) {
  if (status != CL_SUCCESS) {
    throw std::runtime_error("OpenCL error " + std::to_string(status));
  }
}

/// Calls a function whose last parameter receives its status.
template <typename Function, typename... Arguments>
auto create(Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto object = function(arguments..., &status);
  check(status);
  return object;
}

/// Uses the one runtime that OCL_ICD_VENDORS names.
class OpenClRunner : public Runner {
 public:
  OpenClRunner() {
    cl_platform_id platform = nullptr;
    check(clGetPlatformIDs(1, &platform, nullptr));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device_, nullptr));
    context_ = create(clCreateContext, nullptr, 1, &device_, nullptr, nullptr);
    queue_ = create(clCreateCommandQueueWithProperties, context_, device_, nullptr);
  }

  void upload(const Workload& workload) override {
    for (cl_mem buffer : buffers_) {
      check(buffer != nullptr ? clReleaseMemObject(buffer) : CL_SUCCESS);
    }
    workload_ = &workload;
    buffers_.clear();
    for (const Argument& argument : workload.arguments()) {
      buffers_.push_back(argument.kind == Argument::Kind::Value
                             ? nullptr
                             : create(clCreateBuffer, context_, CL_MEM_COPY_HOST_PTR,
                                      argument.bytes, argument.data.get()));
    }
    for (size_t axis = 0; axis < block_.size(); ++axis) {
      block_[axis] = workload.block[axis];
      threads_[axis] = block_[axis] * workload.grid[axis];
    }
  }

  void compile(const std::string& kernel, const std::string& code) override {
    const char* text = code.c_str();
    cl_program program = create(clCreateProgramWithSource, context_, 1, &text, nullptr);
    if (clBuildProgram(program, 1, &device_, "-cl-std=CL3.0 -w", nullptr, nullptr) != CL_SUCCESS) {
      std::array<char, 16384> log{};
      clGetProgramBuildInfo(program, device_, CL_PROGRAM_BUILD_LOG, log.size(), log.data(),
                            nullptr);
      throw std::runtime_error(log.data());
    }
    kernel_ = create(clCreateKernel, program, kernel.c_str());
    for (cl_uint index = 0; const Argument& argument : workload_->arguments()) {
      check(argument.kind == Argument::Kind::Value
                ? clSetKernelArg(kernel_, index, argument.bytes, argument.data.get())
                : clSetKernelArg(kernel_, index, sizeof(void*),
                                 static_cast<void*>(&buffers_[index])));
      ++index;
    }
  }

  void run() override {
    check(clEnqueueNDRangeKernel(queue_, kernel_, 3, nullptr, threads_.data(), block_.data(), 0,
                                 nullptr, nullptr));
    check(clFinish(queue_));
  }

  void download() override {
    for (auto buffer = buffers_.begin(); const Argument& argument : workload_->arguments()) {
      if (argument.kind == Argument::Kind::Output) {
        check(clEnqueueReadBuffer(queue_, *buffer, CL_TRUE, 0, argument.bytes, argument.data.get(),
                                  0, nullptr, nullptr));
      }
      ++buffer;
    }
  }

 private:
  cl_device_id device_ = nullptr;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
  cl_kernel kernel_ = nullptr;
  const Workload* workload_ = nullptr;
  std::vector<cl_mem> buffers_;  // null for a value
  std::array<size_t, 3> threads_{};
  std::array<size_t, 3> block_{};
};

}  // namespace

std::unique_ptr<Runner> makeOpenClRunner() { return std::make_unique<OpenClRunner>(); }

}  // namespace bench
