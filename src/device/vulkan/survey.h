// Which Vulkan devices there are, and whether they work. A driver is slow to load and may crash or
// hang, so another process, anywarp-probe, finds out, and the kernel cache keeps its answers.
#pragma once

#include <optional>
#include <string_view>

#include "device/vulkan/description.h"

namespace anywarp::vulkan {

struct Survey {
  std::vector<Description> adapters;  // in the loader's order
  std::string failure;                // why there are none

  void fields(auto& visit) { visit(adapters, failure); }
};

/// anywarp-probe answers with a Survey: of all adapters, or of the one that it has tested.
struct ProbeRequest {
  bool tests = false;
  uint32_t number = 0;

  void fields(auto& visit) { visit(tests, number); }
};

/// Whether the kernel offers any GPU. It takes microseconds.
bool machineMayHaveGpu();

Survey surveyAdapters();

/// Takes away the features that the settings leave unused.
void applySettings(Traits& traits);

/// Adds what the self-test finds, and what the settings ask, to a surveyed adapter's description.
Description testAdapter(uint32_t number, Description description);

/// What kernels cannot do on the device, or do otherwise than on NVIDIA's. Each follows `before`.
std::string describeShortcomings(const Description& description, std::string_view before);

}  // namespace anywarp::vulkan
