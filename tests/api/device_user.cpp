// A program for tests that need a process of their own. It does what each argument says, and prints
// each result on a line.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <functional>
#include <map>
#include <thread>

#include "api/driver_harness.h"
#include "api/kernels.h"

namespace {

using harness::check;

constexpr size_t kTooMuch = size_t{1} << 50;

CUresult allocate(size_t bytes) {
  harness::useDevice();
  CUdeviceptr address = 0;
  return cuMemAlloc(&address, bytes);
}

/// Prints each visible device's PCI bus, which is its index plus 1.
CUresult listDevices() {
  const CUresult result = cuInit(0);
  int count = 0;
  cuDeviceGetCount(&count);
  for (int device = 0; device < count; ++device) {
    int bus = 0;
    check(cuDeviceGetAttribute(&bus, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, device));
    std::printf("%d ", bus - 1);
  }
  return result;
}

CUresult loadMissingFiles() {
  harness::useDevice();
  CUmodule module = nullptr;
  CUlibrary library = nullptr;
  const char* path = "no such folder/cached.cubin";
  const CUresult result = cuModuleLoad(&module, path);
  return cuLibraryLoadFromFile(&library, path, nullptr, nullptr, 0, nullptr, nullptr, 0) == result
             ? result
             : CUDA_ERROR_UNKNOWN;
}

CUresult loadFolder() {
  harness::useDevice();
  CUmodule module = nullptr;
  return cuModuleLoad(&module, ".");
}

CUresult askForLuid() {
  check(cuInit(0));
  std::array<char, 8> luid{};
  unsigned mask = 0;
  return cuDeviceGetLuid(luid.data(), &mask, 0);
}

CUresult askInChild() {
  harness::useDevice();
  if (fork() == 0) {
    CUcontext context = nullptr;
    _exit(cuCtxGetCurrent(&context));
  }
  int status = 0;
  wait(&status);
  return CUresult(WEXITSTATUS(status));
}

CUresult useNull() {
  const harness::Module module(harness::kKernels);
  check(module.launch("step", {}, CUdeviceptr{0}, 1));
  return cuCtxSynchronize();
}

/// Leaves a kernel that never gets its turn, which is work outstanding without using a core.
CUresult stayBusy() {
  static auto* gate = new harness::Gate;
  static const auto* module = new harness::Module(harness::kKernels);
  check(cuLaunchHostFunc(nullptr, harness::Gate::block, gate));
  const CUresult result = module->launch("nothing", {});
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  return result;
}

/// The child inherits every descriptor, and lives until the input ends.
CUresult leaveChild() {
  if (fork() == 0) {
    _exit(std::getchar());
  }
  return CUDA_SUCCESS;
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, std::function<CUresult()>> actions{
      {"devices", listDevices},
      {"allocate", [] { return allocate(48 << 20); }},
      {"exhaust", [] { return allocate(kTooMuch); }},
      {"missing", loadMissingFiles},
      {"folder", loadFolder},
      {"luid", askForLuid},
      {"ask-in-child", askInChild},
      {"null", useNull},
      {"busy", stayBusy},
      {"child", leaveChild},
      {"wait", [] { return std::getchar() == EOF ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN; }},
  };
  for (int index = 1; index < argc; ++index) {
    const char* name = nullptr;
    cuGetErrorName(actions.at(argv[index])(), &name);
    std::puts(name);
    std::fflush(stdout);
  }
}
