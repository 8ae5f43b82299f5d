#include "api/cupti/function_ids.h"

#include <algorithm>
#include <array>

namespace anywarp::cupti {
namespace {

struct NumberedFunction {
  std::string_view function;
  api::Api api;
  uint32_t id;
  const char* name;
};

/// By function, and then newest first.
constexpr auto kNumberedFunctions = std::to_array<NumberedFunction>({
#include "cupti_functions.inc"
});

static_assert(std::ranges::max(kNumberedFunctions, {}, &NumberedFunction::id).id <
              kFunctionIdLimit);

}  // namespace

uint32_t functionIdOf(std::string_view function) {
  // Of the calls that nvcc makes, profilers know only the launch, by the name of the public one.
  if (function.starts_with("__")) {
    return function.starts_with("__cudaLaunchKernel") ? functionIdOf(function.substr(2)) : 0;
  }
  const auto* found =
      std::ranges::lower_bound(kNumberedFunctions, function, {}, &NumberedFunction::function);
  return found != kNumberedFunctions.end() && found->function == function ? found->id : 0;
}

const char* functionNameOf(api::Api api, uint32_t id) {
  const auto* found = std::ranges::find_if(kNumberedFunctions, [&](const NumberedFunction& each) {
    return each.api == api && each.id == id;
  });
  return found != kNumberedFunctions.end() ? found->name : nullptr;
}

}  // namespace anywarp::cupti
