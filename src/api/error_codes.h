#pragma once

#include <span>

#include "api/call.h"
#include "support/error.h"

namespace anywarp::api {

int errorCode(Api api, Status status);

struct ErrorName {
  int code;
  const char* text;
};

/// These return null for a code that `names` lacks. The text lasts as long as the process.
const char* errorName(std::span<const ErrorName> names, int code);
const char* errorDescription(std::span<const ErrorName> names, int code);

}  // namespace anywarp::api
