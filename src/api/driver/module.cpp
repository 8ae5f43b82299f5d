// Modules and libraries.
#include "runtime/code/module.h"

#include <unistd.h>

#include <cerrno>

#include "api/driver/jit_options.h"
#include "api/objects.h"
#include "support/log.h"

namespace anywarp {
namespace {

using namespace api;

void storeModule(CUmodule* handle, auto load) {
  pointee(handle) = nullptr;
  Context& context = currentContext();
  storeHandle(handle, load()->moduleIn(context).get());
}

/// Programs try to load what they may have cached, and build it if it is not there.
std::shared_ptr<Library> loadFileIfPresent(const char* path) {
  if (access(path, F_OK) != 0 && errno == ENOENT) {
    logLine(LogLevel::Info, "the program asked for the module {}, which does not exist", path);
    reject(Status::FileNotFound);
  }
  return loadLibraryFromFile(path);
}

std::shared_ptr<LibraryKernel> kernelNamed(Library& library, const char* name) {
  expect(name != nullptr);
  std::shared_ptr<LibraryKernel> kernel = library.findKernel(name);
  expect(kernel != nullptr, Status::NotFound);
  return kernel;
}

VariableRange storeVariable(CUdeviceptr* address, size_t* bytes, const Module& module,
                            const char* name) {
  expect(name != nullptr && (address != nullptr || bytes != nullptr));
  const std::optional<VariableRange> range = module.findVariable(name);
  expect(range.has_value(), Status::NotFound);
  storeIfWanted(address, range->address);
  storeIfWanted(bytes, range->bytes);
  return *range;
}

std::shared_ptr<Module> currentModuleOf(CUlibrary library) {
  return handles<Library>().get(library)->moduleIn(currentContext());
}

}  // namespace

void driver::cuModuleLoad(CUmodule* handle, const char* path) {
  expect(path != nullptr);
  storeModule(handle, [&] { return loadFileIfPresent(path); });
}

void driver::cuModuleLoadData(CUmodule* handle, const void* image) {
  storeModule(handle, [&] { return loadLibraryFromMemory(image); });
}

void driver::cuModuleLoadFatBinary(CUmodule* handle, const void* image) {
  driver::cuModuleLoadData(handle, image);
}

void driver::cuModuleLoadDataEx(CUmodule* handle, const void* image, unsigned count,
                                CUjit_option* options, void** values) {
  JitOptions(count, options, values).report([&] { driver::cuModuleLoadData(handle, image); });
}

void driver::cuModuleUnload(CUmodule handle) {
  const std::shared_ptr<Module> module = handles<Module>().get(handle);
  expect(!handles<Library>().find(&module->library()), Status::NotPermitted);
  module->library().unloadWhenUnused();
}

void driver::cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  pointee(mode) = CU_MODULE_LAZY_LOADING;
}

void driver::cuModuleGetFunction(CUfunction* function, CUmodule handle, const char* name) {
  pointee(function) = nullptr;
  const std::shared_ptr<Module> module = handles<Module>().get(handle);
  storeHandle(function, module->function(kernelNamed(module->library(), name)->index()).get());
}

void driver::cuModuleGetFunctionCount(unsigned* count, CUmodule handle) {
  pointee(count) = handles<Module>().get(handle)->library().program().kernelCount();
}

void driver::cuModuleEnumerateFunctions(CUfunction* functions, unsigned count, CUmodule handle) {
  const std::shared_ptr<Module> module = handles<Module>().get(handle);
  count = std::min(count, module->library().program().kernelCount());
  for (uint32_t index = 0; CUfunction& function : listOf(functions, count)) {
    storeHandle(&function, module->function(index++).get());
  }
}

void driver::cuModuleGetGlobal_v2(CUdeviceptr* address, size_t* bytes, CUmodule handle,
                                  const char* name) {
  storeVariable(address, bytes, *handles<Module>().get(handle), name);
}

void driver::cuLibraryLoadData(CUlibrary* handle, const void* image, CUjit_option* options,
                               void** values, unsigned count, CUlibraryOption* /*libraryOptions*/,
                               void** /*libraryValues*/, unsigned /*libraryCount*/) {
  pointee(handle) = nullptr;
  JitOptions(count, options, values).report([&] {
    storeHandle(handle, handles<Library>().add(loadLibraryFromMemory(image)));
  });
}

void driver::cuLibraryLoadFromFile(CUlibrary* handle, const char* path, CUjit_option* options,
                                   void** values, unsigned count,
                                   CUlibraryOption* /*libraryOptions*/, void** /*libraryValues*/,
                                   unsigned /*libraryCount*/) {
  pointee(handle) = nullptr;
  expect(path != nullptr);
  JitOptions(count, options, values).report([&] {
    storeHandle(handle, handles<Library>().add(loadFileIfPresent(path)));
  });
}

void driver::cuLibraryUnload(CUlibrary handle) {
  handles<Library>().get(handle)->unloadWhenUnused();
  handles<Library>().remove(handle);
}

void driver::cuLibraryGetKernel(CUkernel* kernel, CUlibrary handle, const char* name) {
  pointee(kernel) = nullptr;
  storeHandle(kernel, kernelNamed(*handles<Library>().get(handle), name).get());
}

void driver::cuLibraryGetKernelCount(unsigned* count, CUlibrary handle) {
  pointee(count) = handles<Library>().get(handle)->program().kernelCount();
}

void driver::cuLibraryEnumerateKernels(CUkernel* kernels, unsigned count, CUlibrary handle) {
  const std::shared_ptr<Library> library = handles<Library>().get(handle);
  count = std::min(count, library->program().kernelCount());
  for (uint32_t index = 0; CUkernel& kernel : listOf(kernels, count)) {
    storeHandle(&kernel, library->kernel(index++).get());
  }
}

void driver::cuLibraryGetModule(CUmodule* module, CUlibrary handle) {
  storeHandle(module, currentModuleOf(handle).get());
}

void driver::cuLibraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary handle,
                                const char* name) {
  storeVariable(address, bytes, *currentModuleOf(handle), name);
}

void driver::cuLibraryGetManaged(CUdeviceptr* address, size_t* bytes, CUlibrary handle,
                                 const char* name) {
  expect(storeVariable(address, bytes, *currentModuleOf(handle), name).managed, Status::NotFound);
}

}  // namespace anywarp
