#include "runtime/code/device_functions.h"

#include <algorithm>
#include <cstring>

namespace anywarp {
namespace {

constexpr std::string_view kSetConditionalName = "cudaGraphSetConditional";

/// A condition's handle is the address of its value.
constexpr std::string_view kSetConditional = R"(
.version 8.0
.target sm_50
.address_size 64
.weak .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value) {
  .reg .b64 %address;
  .reg .b32 %value;
  ld.param.b64 %address, [handle];
  ld.param.b32 %value, [value];
  st.global.b32 [%address], %value;
  ret;
}
)";

bool mentions(const std::string& unit, std::string_view name) {
  return memmem(unit.data(), unit.size(), name.data(), name.size()) != nullptr;
}

}  // namespace

image::Units withDeviceFunctions(image::Units units) {
  if (std::ranges::any_of(units,
                          [](const auto& unit) { return mentions(unit, kSetConditionalName); })) {
    units.emplace_back(kSetConditional);
  }
  return units;
}

}  // namespace anywarp
