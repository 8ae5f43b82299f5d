// NVRTC: NVIDIA's copy compiles, and we hand back its PTX where a cubin is asked for.
#pragma GCC visibility push(default)
#include <nvrtc.h>
#pragma GCC visibility pop

#include <algorithm>
#include <string>
#include <vector>

#include "api/forwarding/original.h"

namespace {

using anywarp::api::original;

template <typename... Arguments>
nvrtcResult forward(const char* name, Arguments... arguments) {
  auto* function = original<nvrtcResult(Arguments...)>(name);
  return function != nullptr ? function(arguments...) : NVRTC_ERROR_INTERNAL_ERROR;
}

/// A virtual architecture gives the same PTX, and spares the time of making machine code.
std::string withVirtualArchitecture(std::string option) {
  for (const std::string_view prefix : {"", "-arch=", "--gpu-architecture="}) {
    if (option.starts_with(prefix) && option.compare(prefix.size(), 3, "sm_") == 0) {
      option.replace(prefix.size(), 2, "compute");
    }
  }
  return option;
}

}  // namespace

extern "C" {

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) try {
  if (count <= 0 || options == nullptr || std::count(options, options + count, nullptr) != 0) {
    return forward(__func__, program, count, options);
  }
  std::vector<std::string> texts(count);
  std::vector<const char*> pointers(count);
  for (int index = 0; index < count; ++index) {
    const std::string_view previous = index > 0 ? options[index - 1] : "";
    const bool isArchitecture =
        *options[index] == '-' || previous == "-arch" || previous == "--gpu-architecture";
    texts[index] = isArchitecture ? withVirtualArchitecture(options[index]) : options[index];
    pointers[index] = texts[index].c_str();
  }
  return forward(__func__, program, count, pointers.data());
} catch (const std::bad_alloc&) {
  return NVRTC_ERROR_OUT_OF_MEMORY;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* bytes) {
  return forward("nvrtcGetPTXSize", program, bytes);
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* image) {
  return forward("nvrtcGetPTX", program, image);
}

const char* nvrtcGetErrorString(nvrtcResult result) {
  auto* function = original<const char*(nvrtcResult)>(__func__);
  return function != nullptr ? function(result) : "NVIDIA's NVRTC cannot be loaded";
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parameter lists
#define FORWARD(name, parameters, ...) \
  [[gnu::visibility("default")]] nvrtcResult name parameters { return forward(#name, __VA_ARGS__); }
// NOLINTEND(bugprone-macro-parentheses)

using FlowCallback = int (*)(void*, void*);

FORWARD(nvrtcVersion, (int* major, int* minor), major, minor)
FORWARD(nvrtcGetNumSupportedArchs, (int* count), count)
FORWARD(nvrtcGetSupportedArchs, (int* architectures), architectures)
FORWARD(nvrtcCreateProgram,
        (nvrtcProgram * program, const char* source, const char* name, int count,
         const char* const* headers, const char* const* names),
        program, source, name, count, headers, names)
FORWARD(nvrtcDestroyProgram, (nvrtcProgram * program), program)
FORWARD(nvrtcAddNameExpression, (nvrtcProgram program, const char* expression), program, expression)
FORWARD(nvrtcGetLoweredName, (nvrtcProgram program, const char* expression, const char** name),
        program, expression, name)
FORWARD(nvrtcSetFlowCallback, (nvrtcProgram program, FlowCallback callback, void* payload), program,
        callback, payload)
FORWARD(nvrtcGetPCHHeapSize, (size_t* bytes), bytes)
FORWARD(nvrtcSetPCHHeapSize, (size_t bytes), bytes)
FORWARD(nvrtcGetPCHCreateStatus, (nvrtcProgram program), program)
FORWARD(nvrtcGetPCHHeapSizeRequired, (nvrtcProgram program, size_t* bytes), program, bytes)
FORWARD(nvrtcGetPTXSize, (nvrtcProgram program, size_t* bytes), program, bytes)
FORWARD(nvrtcGetPTX, (nvrtcProgram program, char* output), program, output)
FORWARD(nvrtcGetLTOIRSize, (nvrtcProgram program, size_t* bytes), program, bytes)
FORWARD(nvrtcGetLTOIR, (nvrtcProgram program, char* output), program, output)
FORWARD(nvrtcGetNVVMSize, (nvrtcProgram program, size_t* bytes), program, bytes)
FORWARD(nvrtcGetNVVM, (nvrtcProgram program, char* output), program, output)
FORWARD(nvrtcGetOptiXIRSize, (nvrtcProgram program, size_t* bytes), program, bytes)
FORWARD(nvrtcGetOptiXIR, (nvrtcProgram program, char* output), program, output)
FORWARD(nvrtcGetProgramLogSize, (nvrtcProgram program, size_t* bytes), program, bytes)
FORWARD(nvrtcGetProgramLog, (nvrtcProgram program, char* output), program, output)

}  // extern "C"
