// CUPTI's numbers for the functions of the driver and the runtime.
#pragma once

#include <cstdint>
#include <string_view>

#include "api/call.h"

namespace anywarp::cupti {

/// All are less than this.
inline constexpr uint32_t kFunctionIdLimit = 1024;

/// 0 for a function that has none.
uint32_t functionIdOf(std::string_view function);
/// The runtime's names end in the version that brought them. Null for an unknown number.
const char* functionNameOf(api::Api api, uint32_t id);

}  // namespace anywarp::cupti
