// What happens around every call into libcupti. The generated entry points use it.
#pragma once

#include "cupti_api.h"

namespace anywarp::cupti {

/// Returns the result, and keeps it for cuptiGetLastError if it is a failure.
CUptiResult noted(CUptiResult result) noexcept;
/// Turns the exception being handled into a result.
CUptiResult failure(const char* function) noexcept;
/// Serves a function that we do not implement.
CUptiResult refuse(const char* function) noexcept;

CUptiResult storeVersion(uint32_t* output, uint32_t version) noexcept;

}  // namespace anywarp::cupti
