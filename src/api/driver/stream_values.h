#pragma once

#include <span>

#include "driver_api.h"
#include "runtime/graph/operation.h"

namespace anywarp::api {

ValueOperation valueOperationFrom(std::span<const CUstreamBatchMemOpParams> requests);

}  // namespace anywarp::api
