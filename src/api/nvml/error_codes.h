#pragma once

#include "support/error.h"

namespace anywarp::api {

/// An nvmlReturn_t.
int managementCode(Status status);

}  // namespace anywarp::api
