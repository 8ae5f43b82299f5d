#include "runtime/code/client_needs.h"

#include <link.h>

#include <string_view>

namespace anywarp {
namespace {

/// PyTorch has no kernel for the gradient of attention in float with less, from heads of 128 on.
constexpr uint32_t kPyTorchSharedBytes = 67 << 10;

bool hasPyTorch() {
  const auto isPyTorch = [](dl_phdr_info* library, size_t /*size*/, void* /*unused*/) -> int {
    return std::string_view(library->dlpi_name).ends_with("/libtorch_cuda.so");
  };
  return dl_iterate_phdr(isPyTorch, nullptr) != 0;
}

}  // namespace

uint32_t sharedBytesToReport(uint32_t fastBytes) {
  return fastBytes < kPyTorchSharedBytes && hasPyTorch() ? kPyTorchSharedBytes : fastBytes;
}

}  // namespace anywarp
