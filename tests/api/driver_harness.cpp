#include "api/driver_harness.h"

namespace harness {
namespace {

std::string describe(CUresult code, std::source_location where) {
  const char* name = nullptr;
  cuGetErrorName(code, &name);
  return std::string(name != nullptr ? name : "an unknown error") + " at " + where.file_name() +
         ":" + std::to_string(where.line());
}

void bindPrimaryContext() {
  CUcontext context = nullptr;
  check(cuDevicePrimaryCtxRetain(&context, 0));
  check(cuCtxSetCurrent(context));
}

}  // namespace

CudaError::CudaError(CUresult code, std::source_location where)
    : std::runtime_error(describe(code, where)), code(code) {}

void check(CUresult result, std::source_location where) {
  if (result != CUDA_SUCCESS) {
    throw CudaError(result, where);
  }
}

void useDevice() {
  check(cuInit(0));
  CUdevice device = 0;
  if (cuCtxGetDevice(&device) != CUDA_SUCCESS) {
    bindPrimaryContext();
  }
}

void resetDevice() {
  check(cuDevicePrimaryCtxReset(0));
  bindPrimaryContext();
}

std::string completePtx(const std::string& ptx) {
  const bool complete = ptx.find(".version") != std::string::npos;
  return complete ? ptx : ".version 8.8\n.target sm_80\n.address_size 64\n" + ptx;
}

Module::Module(const std::string& ptx) {
  useDevice();
  check(cuModuleLoadData(&handle_, completePtx(ptx).c_str()));
}

CUfunction Module::function(const char* kernel) const {
  CUfunction function = nullptr;
  check(cuModuleGetFunction(&function, handle_, kernel));
  return function;
}

CUdeviceptr Module::variable(const char* name) const {
  CUdeviceptr address = 0;
  check(cuModuleGetGlobal(&address, nullptr, handle_, name));
  return address;
}

CUresult Module::launchPointers(const char* kernel, const Shape& shape, void** arguments) const {
  CUlaunchAttribute cooperative{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  cooperative.value.cooperative = shape.cooperative;
  const CUlaunchConfig config{
      shape.grid.x,  shape.grid.y,      shape.grid.z, shape.block.x, shape.block.y,
      shape.block.z, shape.sharedBytes, shape.stream, &cooperative,  1};
  return cuLaunchKernelEx(&config, function(kernel), arguments, nullptr);
}

}  // namespace harness
