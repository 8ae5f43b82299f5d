#include "device/amd/rocr.h"

#include <dlfcn.h>

#include "device/amd/amd_settings.h"
#include "support/error.h"
#include "support/file.h"
#include "support/log.h"

namespace anywarp::amd {
namespace {

constinit const Rocr* started = nullptr;

std::string packagedRocr() { return installationFolder() + "/rocr/libhsa-runtime64.so.1"; }

/// Returns why that library will not do, if so.
std::string findFunctions(const std::string& path, Rocr& functions) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    return dlerror();
  }
  const char* missing = nullptr;
  const auto find = [&]<typename Function>(Function& function, const char* name) {
    // For libdrm's, the loader has ROCr prefer any that the program has.
    void* global = std::string_view(name).starts_with("hsa_") ? nullptr : dlsym(RTLD_DEFAULT, name);
    function = reinterpret_cast<Function>(global != nullptr ? global : dlsym(library, name));
    missing = function == nullptr ? name : missing;
  };
#define ANYWARP_FIND(name) find(functions.name, #name);
  ANYWARP_ROCR_FUNCTIONS(ANYWARP_FIND)
#undef ANYWARP_FIND
  if (missing != nullptr) {
    dlclose(library);
    return formatted("{} is too old, as it lacks {}", path, missing);
  }
  Dl_info file{};
  dladdr(reinterpret_cast<void*>(functions.hsa_init), &file);
  functions.origin = path == packagedRocr() ? "anywarp's own" : file.dli_fname;
  return "";
}

Rocr openRocr() {
  Rocr functions;
  std::string obstacle;
  for (const std::string& path : rocrCandidates()) {
    if (obstacle = findFunctions(path, functions); obstacle.empty()) {
      break;
    }
    logLine(LogLevel::Debug, "passing over a ROCr: {}", obstacle);
  }
  if (!obstacle.empty()) {
    fail(Status::NoDevice,
         "AMD's runtime cannot be loaded: {}. It takes the ROCr of ROCm 6.3 or later, which "
         "anywarp's packages carry.",
         obstacle);
  }
  if (const hsa_status_t status = functions.hsa_init(); status != HSA_STATUS_SUCCESS) {
    fail(Status::NoDevice,
         "AMD's runtime ({}) cannot start, with status {:#x}. Check that this user may open the "
         "files in /dev/dri, and see the kernel's log.",
         functions.origin, static_cast<unsigned>(status));
  }
  return functions;
}

}  // namespace

std::vector<std::string> rocrCandidates() {
  if (const std::string& chosen = amdSettings().rocr; !chosen.empty()) {
    return {chosen};
  }
  return {"libhsa-runtime64.so.1", "/opt/rocm/lib/libhsa-runtime64.so.1", packagedRocr()};
}

void startRocr() {
  if (started == nullptr) {
    started = new Rocr(openRocr());
  }
}

const Rocr& rocr() noexcept { return *started; }

std::string textOf(hsa_status_t status) {
  const char* text = "an unknown status";
  rocr().hsa_status_string(status, &text);
  const std::string_view sentence(text);
  return std::string(sentence.substr(0, sentence.find(':')));
}

void check(hsa_status_t status, const char* action) {
  if (status == HSA_STATUS_ERROR_OUT_OF_RESOURCES) {
    fail(Status::OutOfMemory, "ROCr cannot {}: it is out of memory.", action);
  }
  if (status != HSA_STATUS_SUCCESS) {
    fail(Status::OperatingSystem, "ROCr cannot {} ({}).", action, textOf(status));
  }
}

}  // namespace anywarp::amd
