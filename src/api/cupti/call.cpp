#include "api/cupti/call.h"

#include <array>
#include <new>
#include <utility>

#include "api/error_codes.h"
#include "api/messages.h"
#include "runtime/rejection.h"

namespace anywarp {
namespace {

constexpr auto kResultNames = std::to_array<api::ErrorName>({
#include "cupti_results.inc"
});

constinit thread_local CUptiResult lastResult = CUPTI_SUCCESS;

CUptiResult resultFor(Status status) {
  switch (status) {
    case Status::InvalidValue:
      return CUPTI_ERROR_INVALID_PARAMETER;
    case Status::InvalidContext:
    case Status::ContextDestroyed:
      return CUPTI_ERROR_INVALID_CONTEXT;
    case Status::InvalidHandle:
      return CUPTI_ERROR_INVALID_STREAM;
    case Status::IllegalState:
      return CUPTI_ERROR_INVALID_OPERATION;
    case Status::NotInitialized:
      return CUPTI_ERROR_NOT_INITIALIZED;
    case Status::NotSupported:
      return CUPTI_ERROR_NOT_SUPPORTED;
    default:
      return CUPTI_ERROR_UNKNOWN;
  }
}

}  // namespace

CUptiResult cupti::noted(CUptiResult result) noexcept {
  lastResult = result != CUPTI_SUCCESS ? result : lastResult;
  return result;
}

CUptiResult cupti::failure(const char* function) noexcept {
  try {
    try {
      throw;
    } catch (const Error& error) {
      api::reportFailure(function, error);
      return noted(resultFor(error.status()));
    }
  } catch (const std::bad_alloc&) {
    return noted(CUPTI_ERROR_OUT_OF_MEMORY);
  } catch (...) {
    return noted(CUPTI_ERROR_UNKNOWN);
  }
}

CUptiResult cupti::refuse(const char* function) noexcept {
  try {
    fail(Status::NotSupported, "{} is not supported. docs/profile.md says what CUPTI can do.",
         function);
  } catch (...) {
    return failure(function);
  }
}

CUptiResult cupti::storeVersion(uint32_t* output, uint32_t version) noexcept {
  storeIfWanted(output, version);
  return noted(output != nullptr ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER);
}

CUptiResult cupti::cuptiGetLastError() { return std::exchange(lastResult, CUPTI_SUCCESS); }

CUptiResult cupti::cuptiGetResultString(CUptiResult result, const char** name) {
  pointee(name) = api::errorName(kResultNames, result);
  expect(*name != nullptr);
  return CUPTI_SUCCESS;
}

CUptiResult cupti::cuptiGetErrorMessage(CUptiResult result, const char** message) {
  return cupti::cuptiGetResultString(result, message);
}

}  // namespace anywarp
